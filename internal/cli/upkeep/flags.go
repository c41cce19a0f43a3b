package upkeep

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// flags is a manager's command line, HNC's or ours. Go's own parser would refuse the flags of a fork.
type flags struct {
	given map[string][]string
	// ignored are the arguments from the first one that is no flag, where Go's parser stops.
	ignored []string
	// unresolved are the arguments whose value only the running pod knows.
	unresolved []string
}

func takesNoValue(name string) bool {
	return strings.HasPrefix(name, "enable-") || slices.Contains([]string{
		"no-webhooks", "webhooks-only", "cert-restart-on-secret-refresh", "suppress-object-tags", "debug-logs", "inject-ca",
	}, name)
}

func readFlags(container corev1.Container) flags {
	f := flags{given: map[string][]string{}}
	args := container.Args
	if len(container.Command) > 1 {
		args = slices.Concat(container.Command[1:], args)
	}
	args, f.unresolved = expand(args, container)
	for len(args) > 0 {
		name, value, valued := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(args[0], "-"), "-"), "=")
		if !strings.HasPrefix(args[0], "-") || name == "" {
			f.ignored = args
			break
		}
		args = args[1:]
		switch {
		case valued:
		case takesNoValue(name) || len(args) == 0 || strings.HasPrefix(args[0], "--"):
			value = "true"
		default:
			value, args = args[0], args[1:]
		}
		f.given[name] = append(f.given[name], value)
	}
	return f
}

// expand replaces $(NAME) as the kubelet does, where the Deployment itself holds the value.
func expand(args []string, container corev1.Container) (expanded, unresolved []string) {
	known := []string{"$$", "$"}
	for _, variable := range slices.Backward(container.Env) {
		if variable.ValueFrom == nil {
			known = append(known, "$("+variable.Name+")", variable.Value)
		}
	}
	replacer := strings.NewReplacer(known...)
	for _, arg := range args {
		arg = replacer.Replace(arg)
		if len(container.EnvFrom) > 0 && strings.Contains(arg, "$(") ||
			slices.ContainsFunc(container.Env, func(v corev1.EnvVar) bool { return v.ValueFrom != nil && strings.Contains(arg, "$("+v.Name+")") }) {
			unresolved = append(unresolved, arg)
		}
		expanded = append(expanded, arg)
	}
	return expanded, unresolved
}

// last is the value of a flag that is not repeatable, or "".
func (f flags) last(name string) string {
	if values := f.given[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (f flags) on(name string, byDefault bool) bool {
	if on, err := strconv.ParseBool(f.last(name)); err == nil {
		return on
	}
	return byDefault
}

// settings are those that Espalier takes from these flags, when it runs in that namespace.
func (f flags) settings(namespace string) api.ManagerSettings {
	return api.ManagerSettings{
		ExcludedNamespaces:          append(slices.Clone(f.given["excluded-namespace"]), namespace),
		IncludedNamespaceRegex:      f.last("included-namespace-regex"),
		ExcludedNamespaceRegex:      f.last("excluded-namespace-regex"),
		NamespaceSelector:           f.last("namespace-selector"),
		ManagedNamespaceLabels:      slices.Clone(f.given["managed-namespace-label"]),
		ManagedNamespaceAnnotations: slices.Clone(f.given["managed-namespace-annotation"]),
		UnpropagatedLabels:          f.given["unpropagated-label"],
		UnpropagatedAnnotations:     f.given["unpropagated-annotation"],
		NoPropagationLabels:         f.given["nopropagation-label"],
	}
}
