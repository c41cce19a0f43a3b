package gitops

import (
	"fmt"
	"testing"

	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// argo is the data of Argo CD's ConfigMap.
type argo map[string]string

type health struct{ status, message string }

// newArgo adds the health checks to a ConfigMap, as the manual says.
func newArgo(t testing.TB, c *cluster.Cluster) argo {
	t.Helper()
	settings := &corev1.ConfigMap{ObjectMeta: e2e.Meta("default", e2e.Name("argocd-cm"))}
	e2e.Create(t, c.Admin, settings)
	e2e.Must(t, c.Admin.Kubectl(t.Context(),
		"patch", "configmap", settings.Name, "-n", settings.Namespace, "--patch-file", "config/argocd/argocd-cm.yaml").Err)
	return e2e.Get(t, c.Admin, settings).Data
}

// judge runs an object's check with no library but the base, since Argo CD leaves most of them closed.
func (a argo) judge(t testing.TB, o object) health {
	t.Helper()
	script, found := a["resource.customizations.health."+o.GroupVersionKind().Group+"_"+o.GetKind()]
	if !found {
		return health{"Healthy", "it has no check"}
	}
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", toLua(state, o.Object))
	e2e.Must(t, state.DoString(script))
	result := state.Get(-1)
	return health{lua.LVAsString(state.GetField(result, "status")), lua.LVAsString(state.GetField(result, "message"))}
}

// is makes a check for Await.
func (a argo) is(t testing.TB, status string, fragments ...string) func(object) error {
	return func(o object) error {
		got := a.judge(t, o)
		if got.status != status || got.message == "" {
			return fmt.Errorf("Argo CD finds %s %+v, want %s with a message", id(o), got, status)
		}
		return e2e.Contains(got.message, fragments...)
	}
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			table.RawSetString(key, toLua(state, field))
		}
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case string:
		return lua.LString(value)
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	default:
		return lua.LNil
	}
	return table
}
