package tree

import (
	"testing"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/test/clitest"
)

func TestTreesShareFootnotes(t *testing.T) {
	missing := cmdutil.Condition{Type: api.ConditionBadConfiguration, Reason: api.ReasonAnchorMissing, Message: "no anchor"}
	halted := cmdutil.Condition{Type: api.ConditionActivitiesHalted, Reason: api.ReasonParentMissing, Message: `Parent "campus" does not exist`}
	clitest.RequireText(t, treeReport{Trees: []branch{
		{Name: "shop", Children: []branch{
			{Name: "cart", Subnamespace: true, Children: []branch{{Name: "cart-dev", Subnamespace: true, Conditions: []cmdutil.Condition{missing}}}},
			{Name: "ops"},
		}},
		{Name: "lab", Subnamespace: true, Conditions: []cmdutil.Condition{halted, missing}},
	}}, `shop
├── [s] cart
│   └── [s] cart-dev (1)
└── ops
lab (1,2)

[s] indicates subnamespaces

Conditions:
1) BadConfiguration (SubnamespaceAnchorMissing): no anchor
2) ActivitiesHalted (ParentMissing): Parent "campus" does not exist
`)
	clitest.RequireText(t, treeReport{Trees: []branch{{Name: "cart", Subnamespace: true}}}, "cart\n")
}
