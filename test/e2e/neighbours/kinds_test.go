package neighbours

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// sample is an object of a built-in kind. All but works are YAML.
type sample struct {
	content string
	// change is a merge patch. The copy must come to hold the text "changed".
	change string
	// works lists the fields of the status, and their values, which show that Kubernetes' controller has acted on the object.
	works map[string]int64
}

func samples() map[string]sample {
	template := func(app, image string) string {
		return fmt.Sprintf("template: {metadata: {labels: {app: %s}}, spec: {containers: [{name: c, image: %s}]}}", app, image)
	}
	workload := func(app, more string, works map[string]int64) sample {
		return sample{"spec: {" + template(app, "first") + ", " + strings.ReplaceAll(more, "APP", app) + "}", "spec: {" + template(app, "changed") + "}", works}
	}
	const selector = "selector: {matchLabels: {app: APP}}"
	claim := func(class string) string {
		return "spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: " + class + "}}]}}}"
	}
	return map[string]sample{
		"configmaps":             {content: "data: {a: first}", change: "data: {a: changed}"},
		"secrets":                {content: "data: {first: eA==}", change: "data: {changed: eA==}"},
		"serviceaccounts":        {content: "imagePullSecrets: [{name: first}]", change: "imagePullSecrets: [{name: changed}]"},
		"limitranges":            {content: "spec: {limits: [{type: Container, max: {cpu: 2}}]}", change: "spec: {limits: [{type: Container, max: {example.com/changed: 2}}]}"},
		"resourcequotas":         {content: "spec: {hard: {pods: 99}}", change: "spec: {hard: {requests.example.com/changed: 99}}"},
		"podtemplates":           {content: template("t", "first"), change: template("t", "changed")},
		"replicationcontrollers": workload("rc", "selector: {app: APP}", map[string]int64{"replicas": 1}),
		"services": {
			content: "spec: {type: LoadBalancer, externalTrafficPolicy: Local, selector: {app: deploy}, ports: [{name: web, port: 80}]}",
			change:  "spec: {ports: [{name: web, port: 80, targetPort: changed}]}",
		},
		"deployments.apps":  workload("deploy", selector+", strategy: {type: Recreate}", map[string]int64{"updatedReplicas": 1}),
		"statefulsets.apps": workload("sts", selector+", serviceName: sts", map[string]int64{"replicas": 1}),
		"daemonsets.apps":   workload("ds", selector, map[string]int64{"desiredNumberScheduled": 0}),
		"cronjobs.batch": {
			content: "spec: {schedule: '0 0 1 1 *', jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: first}]}}}}}",
			change:  "spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: c, image: changed}]}}}}}",
		},
		"horizontalpodautoscalers.autoscaling": {
			content: "spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: first}}", change: "spec: {scaleTargetRef: {name: changed}}",
		},
		"poddisruptionbudgets.policy": {
			content: "spec: {minAvailable: 1, selector: {matchLabels: {app: first}}}", change: "spec: {selector: {matchLabels: {app: changed}}}", works: map[string]int64{"desiredHealthy": 1},
		},
		"ingresses.networking.k8s.io":            {content: "spec: {rules: [{host: first.example.com}]}", change: "spec: {rules: [{host: changed.example.com}]}"},
		"networkpolicies.networking.k8s.io":      {content: "spec: {podSelector: {}}", change: "spec: {podSelector: {matchLabels: {app: changed}}}"},
		"roles.rbac.authorization.k8s.io":        {content: "rules: []", change: "rules: [{apiGroups: [''], resources: [changed], verbs: [get]}]"},
		"rolebindings.rbac.authorization.k8s.io": {content: "roleRef: {kind: ClusterRole, name: view}", change: "subjects: [{kind: User, name: changed}]"},
		// Its spec cannot be edited, so the test deletes it and makes it again.
		"resourceclaimtemplates.resource.k8s.io": {content: claim("first"), change: claim("changed")},
	}
}

// builtInKinds walks discovery, so that a kind which a newer Kubernetes adds fails the test until somebody has looked at it.
func builtInKinds(t *testing.T, c *cluster.Cluster) (kinds []propagate.Kind) {
	t.Helper()
	lists, err := c.Admin.Clientset.Discovery().ServerPreferredNamespacedResources()
	e2e.Must(t, err)
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		e2e.Must(t, err)
		for _, resource := range list.APIResources {
			if version.Group != api.Group {
				kinds = append(kinds, propagate.Kind{Group: version.Group, Version: version.Version, Resource: resource.Name, Name: resource.Kind})
			}
		}
	}
	return kinds
}

func TestEveryBuiltInKindWorksOrIsRefused(t *testing.T) {
	c := suite.Cluster(t)
	tenant := e2e.NewTenant(t, c)
	grant := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "built-in-kinds", Labels: map[string]string{api.LabelAggregateToManager: "true"}}}
	var entries []api.ResourceSpec
	sources := map[*unstructured.Unstructured]sample{}
	for _, kind := range builtInKinds(t, c) {
		entry := api.ResourceSpec{Group: kind.Group, Resource: kind.Resource}
		s, found := samples()[kind.String()]
		if !found {
			err := e2e.Edit(t, client.NewDryRunClient(c.Admin), e2e.Configuration(), func(config *api.HNCConfiguration) { config.Spec.Resources = []api.ResourceSpec{entry} })
			if err = e2e.Refusal(err, 422, kind.String(), "cannot"); err != nil {
				t.Errorf("%s needs a sample, or a reason to be refused: %v", kind, err)
			}
			continue
		}
		source := parse(t, s.content)
		source.SetGroupVersionKind(kind.GroupVersionKind())
		source.SetNamespace(tenant.Root)
		source.SetName("sample")
		e2e.Create(t, c.Admin, source)
		sources[source], entries = s, append(entries, entry)
		grant.Rules = append(grant.Rules, e2e.Rule(kind.Group, kind.Resource, propagate.GrantVerbs()...))
	}
	e2e.Create(t, c.Admin, grant)
	e2e.Configure(t, c, entries...)
	inStep := func(namespace, text string) {
		for source, s := range sources {
			e2e.Await(t, c.Admin, e2e.In(namespace, source), func(stored *unstructured.Unstructured) error {
				stored.SetManagedFields(nil)
				return errors.Join(e2e.Contains(fmt.Sprint(stored.Object), text), actedOn(stored, s))
			})
		}
	}

	// One namespace follows the change. The other gets its copies after the sources' second rollout.
	early := e2e.Subnamespace(t, tenant, tenant.Root)
	inStep(early, api.LabelInheritedFrom)
	for source, s := range sources {
		change, err := parse(t, s.change).MarshalJSON()
		e2e.Must(t, err)
		if source.GetKind() == "ResourceClaimTemplate" {
			e2e.Must(t, c.Admin.Delete(t.Context(), source))
			source.Object["spec"] = parse(t, s.change).Object["spec"]
			e2e.Create(t, c.Admin, e2e.In(tenant.Root, source))
		} else {
			e2e.Must(t, c.Admin.Patch(t.Context(), source, client.RawPatch(types.MergePatchType, change)))
		}
	}
	inStep(tenant.Root, "changed")
	late := e2e.Subnamespace(t, tenant, tenant.Root)
	for _, namespace := range []string{early, late} {
		inStep(namespace, "changed")
		e2e.Eventually(t, "the Service's EndpointSlice", func() error {
			var list discoveryv1.EndpointSliceList
			return errors.Join(c.Admin.List(t.Context(), &list, client.InNamespace(namespace)), e2e.Equal(len(list.Items), 1))
		})
		e2e.Await(t, tenant, e2e.Anchor(tenant.Root, namespace), e2e.AnchorReady)
	}

	for source := range sources {
		if slices.Contains([]string{"Deployment", "StatefulSet", "ReplicationController"}, source.GetKind()) {
			scale := func(namespace string) error {
				return tenant.SubResource("scale").Patch(t.Context(), e2e.In(namespace, source), client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":5}}`)),
					client.DryRunAll, client.WithSubResourceBody(scaleBody()))
			}
			e2e.Refused(t, scale(late), 403, "scale its source", tenant.Root)
			e2e.Must(t, scale(tenant.Root))
		}
	}

	e2e.Flush(t, c, tenant.Root, early, late)
	before := e2e.Writes(t, c)
	e2e.Flush(t, c, tenant.Root, early, late)
	for _, write := range e2e.WritesSince(t, c, len(before)) {
		if write.Namespace == early || write.Namespace == late {
			t.Errorf("the copies are not at rest: %s", write)
		}
	}
}

func scaleBody() *unstructured.Unstructured {
	body := &unstructured.Unstructured{}
	body.SetGroupVersionKind(autoscalingv1.SchemeGroupVersion.WithKind("Scale"))
	return body
}

func actedOn(object *unstructured.Unstructured, s sample) (err error) {
	for field, want := range s.works {
		got, _, _ := unstructured.NestedInt64(object.Object, "status", field)
		observed, _, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
		err = errors.Join(err, e2e.Equal(got, want), e2e.Equal(observed, object.GetGeneration()))
	}
	return err
}
