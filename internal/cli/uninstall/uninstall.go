// Package uninstall implements kubectl hns uninstall.
package uninstall

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/installation"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// NewCommand returns the uninstall command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	var dry, yes bool
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove Espalier's manager, webhooks, admission policies and finalizers, and keep the trees",
		Long: `Delete what the chart installed, and take Espalier's finalizers off every object. Namespaces, copies, the CRDs
and their objects stay, so that a reinstall finds the same trees. On a terminal, the command asks before it starts.

You can also run it after "kubectl delete -f" or "helm uninstall", to free objects that are stuck on a finalizer.
It is safe to run it again.`,
		Example: "  kubectl hns uninstall --dry-run\n  kubectl hns uninstall",
		Args:    cmdutil.ArgCount(0, 0),
		RunE:    installation.RunE(s, func(ctx context.Context, in *installation.Installation) error { return uninstall(ctx, s, in, dry, yes) }),
	}
	cmdutil.AddDryRunFlag(cmd, &dry, "Change nothing: list what would be removed, and ask the server whether it would be admitted")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "Do not ask, even on a terminal")
	s.MarkClusterWide(cmd, "it finds the manager's namespace by itself")
	return cmd
}

// confirmRemoval asks the user if stdin is a terminal, and otherwise returns true.
func confirmRemoval(ctx context.Context, s *cmdutil.Session, objects, finalized int) bool {
	if keyboard, isFile := s.In.(io.Writer); !isFile || !printers.IsTerminal(keyboard) {
		return true
	}
	s.Err.Linef("This deletes %d objects of Espalier's install from %s, and frees %d from its finalizers.", objects, s.Config.Host, finalized)
	fmt.Fprint(s.Err, "Namespaces and copies stay, but nothing will propagate or be guarded. Go on? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(s.In).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		return slices.Contains([]string{"y", "yes"}, word)
	case <-ctx.Done():
		return false
	}
}

func uninstall(ctx context.Context, s *cmdutil.Session, in *installation.Installation, dry, yes bool) error {
	objects, err := listInstalled(ctx, in)
	if err != nil {
		return err
	}
	finalized, err := listFinalized(ctx, in)
	if err == nil && len(objects) > 0 {
		err = warnOfLifetimes(ctx, s, in)
	}
	switch {
	case err != nil:
		return err
	case len(objects)+len(finalized) == 0:
		s.Out.Linef("Nothing to remove.")
		return nil
	case !dry && !yes && !confirmRemoval(ctx, s, len(objects), len(finalized)):
		return errors.New("not confirmed, so nothing was removed")
	}
	if err := in.Delete(ctx, s.Out, objects, dry); err != nil {
		return err
	}
	if dry {
		s.Out.Linef("Would remove Espalier's finalizers from %d objects", len(finalized))
	} else {
		done := s.Progress("Removing finalizers")
		err := removeFinalizers(ctx, in)
		done()
		if err != nil {
			return err
		}
		s.Out.Linef("Removed Espalier's finalizers from %d objects", len(finalized))
	}
	s.Out.Linef("Namespaces, copies, the CRDs and their objects are left as they are.")
	if in.HelmRelease() != "" {
		s.Out.Linef("Helm still lists the release. To drop it, run: helm uninstall %s", in.HelmRelease())
	}
	return nil
}

// warnOfLifetimes names the namespaces that will no longer be protected, or expire. Their fields stay, for a reinstall.
func warnOfLifetimes(ctx context.Context, s *cmdutil.Session, in *installation.Installation) error {
	var (
		hierarchies         api.HierarchyConfigurationList
		anchors             api.SubnamespaceAnchorList
		protected, expiring []string
	)
	err := errors.Join(in.List(ctx, &hierarchies), in.List(ctx, &anchors))
	for _, hierarchy := range hierarchies.Items {
		if hierarchy.Spec.DeletionProtection {
			protected = append(protected, hierarchy.Namespace)
		}
	}
	for _, anchor := range anchors.Items {
		if anchor.Status.ExpiresAt != nil {
			expiring = append(expiring, anchor.Name)
		}
	}
	if len(protected) > 0 {
		s.Warnf("without Espalier, deletionProtection no longer protects %s; it holds again after a reinstall", cmdutil.FirstFew(protected))
	}
	if len(expiring) > 0 {
		s.Warnf("without Espalier, these no longer expire: %s; after a reinstall they get their full notice", cmdutil.FirstFew(expiring))
	}
	return err
}

// listInstalled lists what the chart installed, in the order to delete it. It leaves out the namespace, the CRDs and their objects.
func listInstalled(ctx context.Context, in *installation.Installation) (objects []installation.Object, err error) {
	if in.RunsHNC() {
		return nil, fmt.Errorf("the Deployment %s/%s is HNC's, not Espalier's; remove it the way it was installed", in.Namespace, in.Manager.Name)
	}
	for _, kind := range []installation.Kind{
		// Remove the manager's rights first, so that it never acts on a request that admission has not checked.
		"ClusterRole.rbac.authorization.k8s.io", "Deployment.apps",
		"MutatingWebhookConfiguration.admissionregistration.k8s.io", "ValidatingWebhookConfiguration.admissionregistration.k8s.io",
		"ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io", "ValidatingAdmissionPolicy.admissionregistration.k8s.io",
		"FlowSchema.flowcontrol.apiserver.k8s.io", "PodDisruptionBudget.policy",
		"ServiceMonitor.monitoring.coreos.com", "PrometheusRule.monitoring.coreos.com",
		"Certificate.cert-manager.io", "Issuer.cert-manager.io",
		"Service", "ConfigMap", "RoleBinding.rbac.authorization.k8s.io", "Role.rbac.authorization.k8s.io", "ServiceAccount",
		// These go last, since a second run finds the manager's namespace through them.
		"ClusterRoleBinding.rbac.authorization.k8s.io",
	} {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind.V1())
		if err := in.List(ctx, &list, client.InNamespace(in.Namespace), client.MatchingLabels{installation.ChartLabel: installation.ChartName}); err != nil {
			return nil, err
		}
		for i, item := range list.Items {
			// Only the ServiceAccount can have a name that the operator chose.
			if item.GetDeletionTimestamp() == nil && (strings.HasPrefix(item.GetName(), "hnc-") || kind == "ServiceAccount") {
				objects = append(objects, installation.Object{Unstructured: &list.Items[i]})
			}
		}
	}
	return objects, nil
}

func ourFinalizer(finalizer string) bool { return finalizer == api.Group || tree.OwnKey(finalizer) }

// listFinalized lists the objects, of every kind in Espalier's API group, that have one of its finalizers.
func listFinalized(ctx context.Context, in *installation.Installation) ([]*metav1.PartialObjectMetadata, error) {
	var definitions metav1.PartialObjectMetadataList
	definitions.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinitionList"))
	if err := in.Client.List(ctx, &definitions); err != nil {
		return nil, err
	}
	var finalized []*metav1.PartialObjectMetadata
	for _, definition := range definitions.Items {
		if _, group, _ := strings.Cut(definition.Name, "."); group != api.Group {
			continue
		}
		crd, err := installation.Get[apiextensionsv1.CustomResourceDefinition](ctx, in.Client, "", definition.Name)
		if err != nil {
			return nil, err
		}
		if crd == nil {
			continue
		}
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(api.GroupVersion().WithKind(crd.Spec.Names.ListKind))
		if err := in.List(ctx, &list); err != nil {
			return nil, err
		}
		for i, item := range list.Items {
			if slices.ContainsFunc(item.Finalizers, ourFinalizer) {
				list.Items[i].SetGroupVersionKind(api.GroupVersion().WithKind(crd.Spec.Names.Kind))
				finalized = append(finalized, &list.Items[i])
			}
		}
	}
	return finalized, nil
}

// removeFinalizers removes Espalier's finalizers from every object, and keeps all others. It repeats until none is left,
// because the API server may briefly still call a deleted webhook, which fails or adds the finalizer again.
func removeFinalizers(ctx context.Context, in *installation.Installation) error {
	var refusal error
	err := wait.ExponentialBackoffWithContext(ctx, wait.Backoff{Duration: 250 * time.Millisecond, Factor: 1.5, Steps: 10},
		func(ctx context.Context) (bool, error) {
			finalized, err := listFinalized(ctx, in)
			var writes errgroup.Group
			writes.SetLimit(8)
			for _, before := range finalized {
				writes.Go(func() error {
					after := before.DeepCopy()
					after.Finalizers = slices.DeleteFunc(after.Finalizers, ourFinalizer)
					return client.IgnoreNotFound(in.Client.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
				})
			}
			refusal = writes.Wait()
			return len(finalized) == 0, err
		})
	if wait.Interrupted(err) && ctx.Err() == nil {
		err = cmp.Or(refusal, errors.New("something puts them back; stop any manager that still runs"))
	}
	if err != nil {
		return fmt.Errorf("cannot remove the finalizers; run the command again to go on: %w", err)
	}
	return nil
}
