package addons

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const enforceLabel = "pod-security.kubernetes.io/enforce"

// podSecurity returns the spec that the chart makes of these values. It must make no other Addon.
func podSecurity(t *testing.T, values string, args ...any) api.AddonSpec {
	t.Helper()
	manifest, err := chart.Template(t, "addons: {pod-security: {enabled: true, "+fmt.Sprintf(values, args...)+"}}", "--show-only=templates/addons.yaml")
	rendered, specs := &corev1.ConfigMap{}, map[string]api.AddonSpec{}
	e2e.Must(t, errors.Join(err, yaml.UnmarshalStrict(manifest, rendered)))
	e2e.Must(t, yaml.UnmarshalStrict([]byte(rendered.Data["addons.json"]), &specs))
	e2e.Must(t, e2e.Equal(len(specs), 1))
	return specs["pod-security"]
}

func TestEachSubtreeHasItsPodSecurityLevel(t *testing.T) {
	c := parallel(t)
	tenant, storage, unborn := e2e.NewTenant(t, c), e2e.Root(t, c), e2e.Name("unborn")
	ui := e2e.Subnamespace(t, c.Admin, storage)
	addon := newAddon(t, "{}")
	addon.Spec = podSecurity(t, "targets: {subtrees: [%s, %s], namespaceSelector: null}, level: restricted, "+
		"subtreeLevels: {%[2]s: privileged, %[3]s: baseline, %[4]s: privileged, dropped: null}", tenant.Root, storage, ui, unborn)
	install(t, c, addon)
	moved := e2e.Subnamespace(t, c.Admin, ui)
	for namespace, level := range map[string]string{tenant.Root: "restricted", storage: "privileged", ui: "baseline", moved: "baseline"} {
		e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, e2e.Namespace(namespace)).Labels[enforceLabel], level))
	}
	e2e.Refused(t, tenant.Create(t.Context(), e2e.Anchor(tenant.Root, unborn)), http.StatusForbidden, "is reserved")
	e2e.Must(t, e2e.Contains(hns(t, c.Admin, "addon", "describe", addon.Name).Stdout, ui+": "+enforceLabel+"=baseline"))

	// Every stored version of one namespace, through a change of values, a move and the switch.
	versions, err := c.Admin.Clientset.CoreV1().Namespaces().Watch(t.Context(), metav1.SingleObject(e2e.Get(t, c.Admin, e2e.Namespace(moved)).ObjectMeta))
	e2e.Must(t, err)
	defer versions.Stop()
	level := "baseline"
	becomes := func(want string) {
		t.Helper()
		awaitLabel(t, c, moved, enforceLabel, want)
		for was := level; level == was; {
			level = (<-versions.ResultChan()).Object.(*corev1.Namespace).Labels[enforceLabel]
		}
		e2e.Must(t, e2e.Equal(level, want))
	}
	edit(t, c, addon, func(spec *api.AddonSpec) { delete(spec.SubtreeLabels, ui) })
	becomes("privileged")
	hns(t, c.Admin, "move", moved, "--to", tenant.Root)
	becomes("restricted")
	hns(t, c.Admin, "addon", "disable", addon.Name, "--wait")
	becomes("")
	awaitLabel(t, c, storage, enforceLabel, "")
}

func TestChartRefusesBadLevels(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"level: Restricted":                                                      `level: "Restricted" is not a level`,
		"subtreeLevels: {a: open}":                                               `subtreeLevels.a: "open" is not a level`,
		"subtreeLevels: {'a-*': baseline}":                                       "not a namespace's name",
		"subtreeLevels: {a: baseline}, targets: {exclude: [a]}":                  "also in targets.exclude",
		"subtreeLevels: {a: baseline}, namespaceLabels: {}":                      "would have no level",
		"level: restricted, namespaceLabels: {" + enforceLabel + ": privileged}": "disagree",
		"targets: {}}, ambassador: {enabled: true, level: baseline":              "only pod-security takes",
	} {
		_, err := chart.Template(t, "addons: {pod-security: {enabled: true, "+values+"}}")
		e2e.Must(t, e2e.Contains(fmt.Sprint(err), want))
	}
}

func TestTheHandoverLeavesOutWhatRelease1DoesNotKnow(t *testing.T) {
	t.Parallel()
	_, values, _ := strings.Cut(string(readFile(t, "docs/tasks/platform/pod-security.md")), "```yaml\n")
	values, _, _ = strings.Cut(values, "```")
	manifest, err := chart.Template(t, values, "--is-upgrade", "--api-versions=hnc.x-k8s.io/v1alpha2/Addon", "--show-only=templates/addons-handover.yaml")
	e2e.Must(t, errors.Join(err, e2e.Contains(string(manifest), `enforce":"restricted"`), e2e.Equal(strings.Contains(string(manifest), "subtreeLabels"), false)))
}

func TestTheRootLabelFollowsAMove(t *testing.T) {
	c := parallel(t)
	east, west := e2e.Root(t, c), e2e.Root(t, c)
	addon := shipped(t, "root-label")
	addon.Spec.Targets = api.AddonTargets{Subtrees: []string{east, west}}
	install(t, c, addon)
	child := e2e.Child(t, c, east)
	awaitLabel(t, c, child, "hnc_root", east)
	e2e.Must(t, e2e.SetParent(t, c.Admin, child, west))
	awaitLabel(t, c, child, "hnc_root", west)
}
