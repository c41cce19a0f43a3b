package migrate

import (
	"context"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/certificate"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/policy"
)

// values are the chart values that an HNC installation can need.
type values struct {
	// Namespace is never omitted, since Helm would take that of the current context.
	Namespace       string `json:"namespace"`
	CreateNamespace *bool  `json:"createNamespace,omitempty"`
	// These two are never omitted, since the chart's defaults are not empty.
	ExcludedNamespaces  []string `json:"hncExcludeNamespaces"`
	NoPropagationLabels []string `json:"noPropagationLabels"`

	IncludedNamespaceRegex      string   `json:"includedNamespaceRegex,omitempty"`
	ManagedNamespaceLabels      []string `json:"managedNamespaceLabels,omitempty"`
	ManagedNamespaceAnnotations []string `json:"managedNamespaceAnnotations,omitempty"`
	UnpropagatedLabels          []string `json:"unpropagatedLabels,omitempty"`
	UnpropagatedAnnotations     []string `json:"unpropagatedAnnotations,omitempty"`

	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`

	HRQ struct {
		Enabled      *bool  `json:"enabled,omitempty"`
		SyncInterval string `json:"syncInterval,omitempty"`
	} `json:"hrq,omitzero"`
	Certificates struct {
		Mode       string            `json:"mode,omitempty"`
		SecretName string            `json:"secretName,omitempty"`
		IssuerRef  map[string]string `json:"issuerRef,omitempty"`
	} `json:"certificates,omitzero"`
	RBAC struct {
		EditorsWriteAnchors bool `json:"editorsWriteAnchors,omitempty"`
	} `json:"rbac,omitzero"`
	Manager struct {
		Resources         corev1.ResourceRequirements `json:"resources,omitzero"`
		NodeSelector      map[string]string           `json:"nodeSelector,omitempty"`
		Affinity          *corev1.Affinity            `json:"affinity,omitempty"`
		Tolerations       []corev1.Toleration         `json:"tolerations,omitempty"`
		PriorityClassName string                      `json:"priorityClassName,omitempty"`
		HostNetwork       bool                        `json:"hostNetwork,omitempty"`
		Ports             map[string]int              `json:"ports,omitempty"`
		DebugLogs         bool                        `json:"debugLogs,omitempty"`
		NoWebhooks        bool                        `json:"noWebhooks,omitempty"`
	} `json:"manager,omitzero"`
}

// keepNamespace keeps the chart from taking over a namespace that HNC's manifest did not create,
// since the chart would enforce a Pod Security profile there.
func (p *planner) keepNamespace() {
	p.Values.Namespace = p.Namespace
	if len(p.HNC.Renamed(p.Namespace)) > 0 || !slices.ContainsFunc(p.namespaces.Items, func(namespace corev1.Namespace) bool {
		return namespace.Name == p.Namespace && namespace.Labels["control-plane"] == "controller-manager"
	}) {
		p.Values.CreateNamespace = new(false)
	}
}

// keepScope carries over the flags that decide what is managed and what propagates.
func (p *planner) keepScope() error {
	names, labelKeys, annotationKeys := sets.New[string](), sets.New[string](), sets.New[string]()
	for _, namespace := range p.namespaces.Items {
		names.Insert(namespace.Name)
		labelKeys.Insert(slices.Collect(maps.Keys(namespace.Labels))...)
		annotationKeys.Insert(slices.Collect(maps.Keys(namespace.Annotations))...)
	}
	s := &p.settings
	// Compile only the patterns, so that an excluded namespace does not look like one that they fail to match.
	compiled, err := policy.Compile(api.ManagerSettings{
		IncludedNamespaceRegex: s.IncludedNamespaceRegex, ManagedNamespaceLabels: s.ManagedNamespaceLabels, ManagedNamespaceAnnotations: s.ManagedNamespaceAnnotations,
	})
	if err != nil {
		return fmt.Errorf(badFlag, err)
	}
	s.IncludedNamespaceRegex = p.keepPattern("included-namespace-regex", s.IncludedNamespaceRegex, names, compiled.Scope.AdmitsName)
	for i, pattern := range s.ManagedNamespaceLabels {
		s.ManagedNamespaceLabels[i] = p.keepPattern("managed-namespace-label", pattern, labelKeys, compiled.Labels[i].MatchString)
	}
	for i, pattern := range s.ManagedNamespaceAnnotations {
		s.ManagedNamespaceAnnotations[i] = p.keepPattern("managed-namespace-annotation", pattern, annotationKeys, compiled.Annotations[i].MatchString)
	}

	v := &p.Values
	v.ExcludedNamespaces = []string{}
	for _, name := range p.Flags.Given["excluded-namespace"] {
		if len(validation.IsDNS1123Label(name)) > 0 {
			p.noteDifference("--excluded-namespace=%q is no namespace's name, so it excluded nothing, and is left out.", name)
		} else {
			v.ExcludedNamespaces = append(v.ExcludedNamespaces, name)
		}
	}
	if !slices.Contains(v.ExcludedNamespaces, p.Namespace) {
		p.noteDifference("The manager's own namespace, %s, is never managed.", p.Namespace)
	}
	v.IncludedNamespaceRegex = s.IncludedNamespaceRegex
	v.NoPropagationLabels = append([]string{}, s.NoPropagationLabels...)
	v.ManagedNamespaceLabels, v.ManagedNamespaceAnnotations = nonEmpty(s.ManagedNamespaceLabels), nonEmpty(s.ManagedNamespaceAnnotations)
	v.UnpropagatedLabels, v.UnpropagatedAnnotations = nonEmpty(s.UnpropagatedLabels), nonEmpty(s.UnpropagatedAnnotations)
	return nil
}

// nonEmpty drops empty strings, which HNC ignored and the chart refuses.
func nonEmpty(list []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(value string) bool { return value == "" })
}

// keepPattern returns a pattern with which Espalier matches the same names in use as HNC did with this one.
// HNC anchored patterns without grouping them, so "a|b" also matched "a-team" and "web".
func (p *planner) keepPattern(flag, pattern string, inUse sets.Set[string], espalierMatches func(string) bool) string {
	loose, err := regexp.Compile("^" + pattern + "$")
	if err != nil {
		return pattern
	}
	lost := slices.DeleteFunc(sets.List(inUse), func(name string) bool { return espalierMatches(name) || !loose.MatchString(name) })
	if len(lost) == 0 {
		return pattern
	}
	p.noteDifference("--%s=%q matches %s only because HNC did not anchor each alternative. The values spell that out; narrow them if it was not meant.",
		flag, pattern, cmdutil.FirstFew(lost))
	return ".*(?:" + loose.String() + ").*"
}

func (p *planner) keepQuotas() {
	quotas := cmdutil.Map(p.quotas.Items, func(q api.HierarchicalResourceQuota) string { return q.Namespace + "/" + q.Name })
	p.Values.HRQ.SyncInterval = p.Flags.Last("hrq-sync-interval")
	switch enabled := p.Flags.On("enable-hrq", false); {
	case !enabled && len(quotas) > 0:
		p.Values.HRQ.Enabled = new(false)
		p.noteDifference("HNC ignores these HierarchicalResourceQuotas, so the values turn quotas off. Espalier's default would enforce them: %s.", cmdutil.FirstFew(quotas))
	case !enabled:
		p.noteDifference("Hierarchical quotas are turned on. There are none yet.")
	case len(quotas) > 0:
		p.noteDifference("To change a HierarchicalResourceQuota, one must now be admin of its namespace's parent, or have the right to write ResourceQuotas there: %s.", cmdutil.FirstFew(quotas))
	}
}

// keepPod carries over the pods' scheduling, memory limit and ports.
func (p *planner) keepPod() {
	pod, m := p.Manager.Spec.Template.Spec, &p.Values.Manager
	p.Values.ImagePullSecrets = pod.ImagePullSecrets
	m.NodeSelector, m.Affinity, m.Tolerations = pod.NodeSelector, pod.Affinity, pod.Tolerations
	m.PriorityClassName, m.HostNetwork, m.DebugLogs = pod.PriorityClassName, pod.HostNetwork, p.Flags.On("debug-logs", false)
	// Keep a raised memory limit, since it reflects the size of the cluster.
	if limits := p.Container().Resources.Limits; limits.Memory().Cmp(resource.MustParse("512Mi")) > 0 {
		m.Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: *limits.Memory()}
	}
	for _, listener := range []struct{ value, address, usual string }{
		{"webhook", ":" + p.Flags.Last("webhook-server-port"), "9443"},
		{"metrics", p.Flags.Last("metrics-addr"), "8080"},
		{"health", p.Flags.Last("health-probe-bind-address"), "8081"},
	} {
		_, text, _ := net.SplitHostPort(listener.address)
		// The manager does not run as root, so it cannot bind a privileged port.
		if port, _ := strconv.Atoi(text); port >= 1024 && text != listener.usual {
			if m.Ports == nil {
				m.Ports = map[string]int{}
			}
			m.Ports[listener.value] = port
		}
	}
}

func (p *planner) noteDroppedFlags() {
	kept := strings.Fields(`namespace excluded-namespace included-namespace-regex managed-namespace-label managed-namespace-annotation
		unpropagated-label unpropagated-annotation nopropagation-label enable-hrq hrq-sync-interval webhook-server-port metrics-addr
		health-probe-bind-address debug-logs no-webhooks enable-internal-cert-management enable-leader-election`)
	needless := strings.Fields(`max-reconciles apiserver-qps-throttle cert-restart-on-secret-refresh enable-stackdriver
		suppress-object-tags enable-test-log leader-election-id`)
	var dropped []string
	for _, name := range slices.Sorted(maps.Keys(p.Flags.Given)) {
		switch {
		case slices.Contains(needless, name):
			dropped = append(dropped, "--"+name)
		case !slices.Contains(kept, name):
			p.noteDifference("No value stands for --%s=%q, so it is left out.", name, p.Flags.Last(name))
		}
	}
	if len(dropped) > 0 {
		p.noteDifference("These flags are no longer needed: %s.", strings.Join(dropped, ", "))
	}
	if len(p.Flags.Ignored) > 0 {
		p.noteDifference("HNC stopped reading its flags at %q, which is none, so these are left out: %q.", p.Flags.Ignored[0], p.Flags.Ignored)
	}
}

func (p *planner) keepCertificates(ctx context.Context) error {
	annotations, guarded := p.HNC.Validating()
	certificates := &p.Values.Certificates
	switch secrets := p.MountedSecrets(); {
	case !guarded && p.Flags.On("no-webhooks", false):
		p.Values.Manager.NoWebhooks = true
		p.noteDifference("HNC runs with no admission, and the values keep that. Drop manager.noWebhooks to have the hierarchy guarded.")
	case annotations[certificate.InjectorAnnotation] != "":
		certificates.Mode = "certManager"
		_, name, _ := strings.Cut(annotations[certificate.InjectorAnnotation], "/")
		return p.keepIssuer(ctx, name)
	case p.Flags.On("enable-internal-cert-management", false) || len(secrets) == 0:
	case len(p.HNC.Services) > 0 && p.HNC.Services[0].Name+"."+p.Namespace+".svc" != certificate.ServiceHost(p.Namespace):
		p.noteDifference("The certificate in the Secret %s is for the Service %s, so Espalier signs its own. To bring yours, issue it for %s, and set certificates.mode=secret.",
			secrets[0], p.HNC.Services[0].Name, certificate.ServiceHost(p.Namespace))
	default:
		certificates.Mode, certificates.SecretName = "secret", secrets[0]
		p.noteDifference("Your certificate is now read from the Secret %s, whose ca.crt is published in the webhooks. Check that it has that key.", secrets[0])
	}
	return nil
}

func (p *planner) keepIssuer(ctx context.Context, certificateName string) error {
	if certificateName == "" {
		return nil
	}
	issued, found, err := p.GetObject(ctx, "Certificate.cert-manager.io", certificateName)
	// HNC's own issuer, which a chart may have given a prefix, goes with HNC.
	if !found || strings.HasSuffix(issued.Field("spec", "issuerRef", "name"), "selfsigned-issuer") && issued.Field("spec", "issuerRef", "kind") != "ClusterIssuer" {
		return err
	}
	issuer := map[string]string{}
	for _, key := range []string{"group", "kind", "name"} {
		if value := issued.Field("spec", "issuerRef", key); value != "" {
			issuer[key] = value
		}
	}
	p.Values.Certificates.IssuerRef = issuer
	return nil
}
