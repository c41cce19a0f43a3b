package installation

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// Flags is the command line of HNC's manager or Espalier's. The flag package would refuse the unknown flags of a fork.
type Flags struct {
	Given map[string][]string
	// Ignored holds the arguments from the first one that is not a flag. The manager stops parsing there.
	Ignored []string
	// Unresolved holds the arguments that use a variable whose value is not in the Deployment.
	Unresolved []string
}

func takesNoValue(name string) bool {
	return strings.HasPrefix(name, "enable-") || slices.Contains([]string{
		"no-webhooks", "webhooks-only", "cert-restart-on-secret-refresh", "suppress-object-tags", "debug-logs", "inject-ca",
	}, name)
}

func readFlags(container corev1.Container) Flags {
	f := Flags{Given: map[string][]string{}}
	args := container.Args
	if len(container.Command) > 1 {
		args = slices.Concat(container.Command[1:], args)
	}
	args, f.Unresolved = expand(args, container)
	for len(args) > 0 {
		name, value, valued := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(args[0], "-"), "-"), "=")
		if !strings.HasPrefix(args[0], "-") || name == "" {
			f.Ignored = args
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
		f.Given[name] = append(f.Given[name], value)
	}
	return f
}

// expand replaces $(NAME) as the kubelet does, for the variables whose value is in the Deployment.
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

// Last returns the value of a flag that is not repeatable, or "".
func (f Flags) Last(name string) string {
	if values := f.Given[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// On returns the value of a boolean flag.
func (f Flags) On(name string, byDefault bool) bool {
	if on, err := strconv.ParseBool(f.Last(name)); err == nil {
		return on
	}
	return byDefault
}

// Settings returns the settings that Espalier would take from these flags if it ran in that namespace.
func (f Flags) Settings(namespace string) api.ManagerSettings {
	return api.ManagerSettings{
		ExcludedNamespaces:          append(slices.Clone(f.Given["excluded-namespace"]), namespace),
		IncludedNamespaceRegex:      f.Last("included-namespace-regex"),
		ExcludedNamespaceRegex:      f.Last("excluded-namespace-regex"),
		NamespaceSelector:           f.Last("namespace-selector"),
		ManagedNamespaceLabels:      slices.Clone(f.Given["managed-namespace-label"]),
		ManagedNamespaceAnnotations: slices.Clone(f.Given["managed-namespace-annotation"]),
		UnpropagatedLabels:          f.Given["unpropagated-label"],
		UnpropagatedAnnotations:     f.Given["unpropagated-annotation"],
		NoPropagationLabels:         f.Given["nopropagation-label"],
	}
}
