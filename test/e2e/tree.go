package e2e

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
)

// Namespace is a namespace of that name, to create or to look up.
func Namespace(name string) *corev1.Namespace { return &corev1.Namespace{ObjectMeta: Meta("", name)} }

// Anchor is the anchor for a subnamespace, to create or to look up.
func Anchor(parent, name string) *api.SubnamespaceAnchor {
	return &api.SubnamespaceAnchor{ObjectMeta: Meta(parent, name)}
}

// Hierarchy is a namespace's HierarchyConfiguration, to create or to look up.
func Hierarchy(namespace string) *api.HierarchyConfiguration {
	return &api.HierarchyConfiguration{ObjectMeta: Meta(namespace, api.HierarchyName)}
}

// Configuration is the HNCConfiguration, to look up.
func Configuration() *api.HNCConfiguration {
	return &api.HNCConfiguration{ObjectMeta: Meta("", api.ConfigurationName)}
}

// Root makes a namespace, and waits until it has its tree label.
func Root(t testing.TB, c *cluster.Cluster) string {
	t.Helper()
	name := Name("root")
	Create(t, c.Admin, Namespace(name))
	AwaitBelow(t, c, name, name)
	return name
}

// Child makes a full namespace under parent, and waits until it has the parent's tree label. It skips the
// admission of the move, whose live reads would be most of a test's cost: use SetParent to test that.
func Child(t testing.TB, c *cluster.Cluster, parent string) string {
	t.Helper()
	name := Name("full")
	Create(t, c.Admin, Namespace(name))
	Must(t, SetParent(t, Unchecked(t, c), name, parent))
	AwaitBelow(t, c, name, parent)
	return name
}

// AwaitBelow waits until a namespace has the tree label of an ancestor.
func AwaitBelow(t testing.TB, c *cluster.Cluster, namespace, ancestor string) {
	t.Helper()
	Await(t, c.Admin, Namespace(namespace), func(ns *corev1.Namespace) error {
		if !metav1.HasLabel(ns.ObjectMeta, api.TreeLabel(ancestor)) {
			return fmt.Errorf("no tree label of %s among %v", ancestor, ns.Labels)
		}
		return nil
	})
}

// Subnamespace makes one under parent, waits until it is ready, and returns its name.
func Subnamespace(t testing.TB, user client.Client, parent string) string {
	t.Helper()
	anchor := Anchor(parent, Name("sub"))
	Create(t, user, anchor)
	Await(t, user, anchor, AnchorReady)
	return anchor.Name
}

// AnchorReady is a check for Await.
func AnchorReady(anchor *api.SubnamespaceAnchor) error {
	if !meta.IsStatusConditionTrue(anchor.Status.Conditions, api.ConditionReady) {
		return fmt.Errorf("not ready: %+v", anchor.Status)
	}
	return nil
}

// EditHierarchy changes the spec of a namespace's HierarchyConfiguration, which it creates if there is none.
func EditHierarchy(t testing.TB, user client.Client, namespace string, change func(*api.HierarchyConfigurationSpec)) error {
	t.Helper()
	edit := func() error {
		return Edit(t, user, Hierarchy(namespace), func(hc *api.HierarchyConfiguration) { change(&hc.Spec) })
	}
	if err := edit(); !apierrors.IsNotFound(err) {
		return err
	}
	hc := Hierarchy(namespace)
	change(&hc.Spec)
	if err := user.Create(t.Context(), hc); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return edit() // The manager got there first.
}

// SetParent moves a full namespace. An empty parent makes it a root.
func SetParent(t testing.TB, user client.Client, namespace, parent string) error {
	t.Helper()
	return EditHierarchy(t, user, namespace, func(spec *api.HierarchyConfigurationSpec) { spec.Parent = parent })
}

// Condition returns an error unless there is a condition of this type and reason, whose message has the fragments.
func Condition(conditions []metav1.Condition, conditionType, reason string, fragments ...string) error {
	err := fmt.Errorf("no %s (%s) among %+v", conditionType, reason, conditions)
	for _, condition := range conditions {
		if err != nil && condition.Type == conditionType && condition.Reason == reason {
			err = Contains(condition.Message, fragments...)
		}
	}
	return err
}

// Configure puts entries into the HNCConfiguration, in place of any for the same resources, and waits until its
// status shows them. Parallel tests may call it for different resources.
func Configure(t testing.TB, c *cluster.Cluster, entries ...api.ResourceSpec) {
	t.Helper()
	EditConfiguration(t, c, func(spec *api.HNCConfigurationSpec) {
		for _, entry := range entries {
			spec.Resources = append(slices.DeleteFunc(spec.Resources, func(old api.ResourceSpec) bool {
				return old.Group == entry.Group && old.Resource == entry.Resource
			}), entry)
		}
	})
}

// EditConfiguration changes the HNCConfiguration's spec, and waits until its status describes the change.
func EditConfiguration(t testing.TB, c *cluster.Cluster, change func(*api.HNCConfigurationSpec)) {
	t.Helper()
	var generation int64
	Eventually(t, "the HNCConfiguration to take a change", func() error {
		config := Await(t, c.Admin, Configuration())
		change(&config.Spec)
		err := c.Admin.Update(t.Context(), config)
		generation = config.Generation
		return err
	})
	Await(t, c.Admin, Configuration(), func(config *api.HNCConfiguration) error {
		if config.Status.ObservedGeneration < generation {
			return fmt.Errorf("generation %d is not observed yet", generation)
		}
		return nil
	})
}

// AwaitProblem waits until a namespace's HierarchyConfiguration has that Condition.
func AwaitProblem(t testing.TB, c *cluster.Cluster, namespace, conditionType, reason string, fragments ...string) *api.HierarchyConfiguration {
	t.Helper()
	return Await(t, c.Admin, Hierarchy(namespace), func(hc *api.HierarchyConfiguration) error {
		return Condition(hc.Status.Conditions, conditionType, reason, fragments...)
	})
}

// AwaitHealthy waits until a namespace's HierarchyConfiguration lists no problem.
func AwaitHealthy(t testing.TB, c *cluster.Cluster, namespace string) {
	t.Helper()
	Await(t, c.Admin, Hierarchy(namespace), func(hc *api.HierarchyConfiguration) error {
		return Equal(hc.Status.Conditions, nil)
	})
}
