package upkeep

import (
	"context"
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
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Values are those of the chart that an install of HNC can call for.
type Values struct {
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

// keepNamespace leaves a namespace that HNC's manifest did not make to its owner. The chart's would enforce a Pod Security profile there.
func (p *planner) keepNamespace() {
	p.Values.Namespace = p.namespace
	if !slices.ContainsFunc(p.hierarchy.namespaces.Items, func(namespace corev1.Namespace) bool {
		return namespace.Name == p.namespace && namespace.Labels["control-plane"] == "controller-manager"
	}) {
		p.Values.CreateNamespace = new(false)
	}
}

// keepScope carries over the flags that decide what is managed and what propagates.
func (p *planner) keepScope() {
	names, labelKeys, annotationKeys := sets.New[string](), sets.New[string](), sets.New[string]()
	for _, namespace := range p.hierarchy.namespaces.Items {
		names.Insert(namespace.Name)
		labelKeys.Insert(slices.Collect(maps.Keys(namespace.Labels))...)
		annotationKeys.Insert(slices.Collect(maps.Keys(namespace.Annotations))...)
	}
	s := &p.settings
	if s.IncludedNamespaceRegex != "" {
		s.IncludedNamespaceRegex = p.keepPattern("included-namespace-regex", s.IncludedNamespaceRegex, names)
	}
	for i, pattern := range s.ManagedNamespaceLabels {
		s.ManagedNamespaceLabels[i] = p.keepPattern("managed-namespace-label", pattern, labelKeys)
	}
	for i, pattern := range s.ManagedNamespaceAnnotations {
		s.ManagedNamespaceAnnotations[i] = p.keepPattern("managed-namespace-annotation", pattern, annotationKeys)
	}

	v := &p.Values
	v.ExcludedNamespaces = []string{}
	for _, name := range p.flags.given["excluded-namespace"] {
		if len(validation.IsDNS1123Label(name)) > 0 {
			p.differ("--excluded-namespace=%q is no namespace's name, so it excluded nothing, and is left out.", name)
		} else {
			v.ExcludedNamespaces = append(v.ExcludedNamespaces, name)
		}
	}
	if !slices.Contains(v.ExcludedNamespaces, p.namespace) {
		p.differ("The manager's own namespace, %s, is never managed.", p.namespace)
	}
	v.IncludedNamespaceRegex = s.IncludedNamespaceRegex
	v.NoPropagationLabels = append([]string{}, s.NoPropagationLabels...)
	v.ManagedNamespaceLabels, v.ManagedNamespaceAnnotations = nonEmpty(s.ManagedNamespaceLabels), nonEmpty(s.ManagedNamespaceAnnotations)
	v.UnpropagatedLabels, v.UnpropagatedAnnotations = nonEmpty(s.UnpropagatedLabels), nonEmpty(s.UnpropagatedAnnotations)
}

// nonEmpty drops the values that meant nothing to HNC, and that the chart refuses.
func nonEmpty(values []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" })
}

// keepPattern returns a pattern that means to Espalier, for the names in use, what this one meant to HNC.
// HNC put no parentheses between its anchors, so "a|b" also took in "a-team" and "web".
func (p *planner) keepPattern(flag, pattern string, inUse sets.Set[string]) string {
	loose, looseErr := regexp.Compile("^" + pattern + "$")
	whole, wholeErr := regexp.Compile("^(?:" + pattern + ")$")
	if looseErr != nil || wholeErr != nil {
		return pattern
	}
	lost := slices.DeleteFunc(sets.List(inUse), func(name string) bool { return whole.MatchString(name) || !loose.MatchString(name) })
	if len(lost) == 0 {
		return pattern
	}
	p.differ("--%s=%q matches %s only because HNC did not anchor each alternative. The values spell that out; narrow them if it was not meant.",
		flag, pattern, some(lost))
	return ".*(?:" + loose.String() + ").*"
}

func (p *planner) keepQuotas() {
	var quotas []string
	for _, quota := range p.hierarchy.quotas.Items {
		quotas = append(quotas, client.ObjectKeyFromObject(&quota).String())
	}
	p.Values.HRQ.SyncInterval = p.flags.last("hrq-sync-interval")
	switch enabled := p.flags.on("enable-hrq", false); {
	case !enabled && len(quotas) > 0:
		p.Values.HRQ.Enabled = new(false)
		p.differ("HNC ignores these HierarchicalResourceQuotas, so the values turn quotas off. Espalier's default would enforce them: %s.", some(quotas))
	case !enabled:
		p.differ("Hierarchical quotas are turned on. There are none yet.")
	case len(quotas) > 0:
		p.differ("To change a HierarchicalResourceQuota, one must now be admin of its namespace's parent, or have the right to write ResourceQuotas there: %s.", some(quotas))
	}
}

// keepPod carries over where the pods may run, and what they listen on.
func (p *planner) keepPod() {
	pod, m := p.manager.Spec.Template.Spec, &p.Values.Manager
	p.Values.ImagePullSecrets = pod.ImagePullSecrets
	m.NodeSelector, m.Affinity, m.Tolerations = pod.NodeSelector, pod.Affinity, pod.Tolerations
	m.PriorityClassName, m.HostNetwork, m.DebugLogs = pod.PriorityClassName, pod.HostNetwork, p.flags.on("debug-logs", false)
	// A limit was raised for the size of the cluster, which stays the same.
	if limits := managerContainer(p.manager).Resources.Limits; limits.Memory().Cmp(resource.MustParse("512Mi")) > 0 {
		m.Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: *limits.Memory()}
	}
	for _, listener := range []struct{ value, address, usual string }{
		{"webhook", ":" + p.flags.last("webhook-server-port"), "9443"},
		{"metrics", p.flags.last("metrics-addr"), "8080"},
		{"health", p.flags.last("health-probe-bind-address"), "8081"},
	} {
		_, text, _ := net.SplitHostPort(listener.address)
		// The manager is not root, so it cannot have a privileged port.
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
	for _, name := range slices.Sorted(maps.Keys(p.flags.given)) {
		switch {
		case slices.Contains(needless, name):
			dropped = append(dropped, "--"+name)
		case !slices.Contains(kept, name):
			p.differ("No value stands for --%s=%q, so it is left out.", name, p.flags.last(name))
		}
	}
	if len(dropped) > 0 {
		p.differ("These flags are no longer needed: %s.", strings.Join(dropped, ", "))
	}
	if len(p.flags.ignored) > 0 {
		p.differ("HNC stopped reading its flags at %q, which is none, so these are left out: %q.", p.flags.ignored[0], p.flags.ignored)
	}
}

func (p *planner) keepCertificates(ctx context.Context) error {
	webhooks, err := p.validatingWebhooks(ctx)
	if err != nil {
		return err
	}
	certificates := &p.Values.Certificates
	switch secrets := mountedSecrets(p.manager.Spec.Template.Spec); {
	case webhooks == nil && p.flags.on("no-webhooks", false):
		p.Values.Manager.NoWebhooks = true
		p.differ("HNC runs with no admission, and the values keep that. Drop manager.noWebhooks to have the hierarchy guarded.")
	case webhooks != nil && webhooks.Annotations[injectorAnnotation] != "":
		certificates.Mode = "certManager"
		_, name, _ := strings.Cut(webhooks.Annotations[injectorAnnotation], "/")
		return p.keepIssuer(ctx, name)
	case !p.flags.on("enable-internal-cert-management", false) && len(secrets) > 0:
		certificates.Mode, certificates.SecretName = "secret", secrets[0]
		p.differ("Your certificate is now read from the Secret %s, whose ca.crt is published in the webhooks. Check that it has that key.", secrets[0])
	}
	return nil
}

func (p *planner) keepIssuer(ctx context.Context, certificateName string) error {
	if certificateName == "" {
		return nil
	}
	certificate, found, err := p.object(ctx, certManager("Certificate"), certificateName)
	if !found || certificate.field("spec", "issuerRef", "name") == "hnc-selfsigned-issuer" {
		return err
	}
	issuer := map[string]string{}
	for _, key := range []string{"group", "kind", "name"} {
		if value := certificate.field("spec", "issuerRef", key); value != "" {
			issuer[key] = value
		}
	}
	p.Values.Certificates.IssuerRef = issuer
	return nil
}
