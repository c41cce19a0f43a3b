package config

import (
	"testing"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/test/clitest"
)

func TestConfigDescribeNamesEachMode(t *testing.T) {
	clitest.RequireText(t, configReport{
		Resources: []api.ResourceStatus{
			{Version: "v1", Resource: "secrets", Mode: api.AllowPropagate},
			{Group: "apps", Version: "v1", Resource: "daemonsets", Mode: api.Remove},
			{Group: "batch", Version: "v1", Resource: "jobs", Mode: api.Ignore},
			{Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "roles", Mode: api.Propagate},
		},
		Conditions: []cmdutil.Condition{{Type: api.ConditionBadConfiguration, Reason: api.ReasonResourceNotFound, Message: "not served"}},
	}, `Synchronized resources:
* AllowPropagate: secrets (/v1)
* Removing: daemonsets (apps/v1)
* Ignoring: jobs (batch/v1)
* Propagating: roles (rbac.authorization.k8s.io/v1)

Conditions:
BadConfiguration (ResourceNotFound): not served
`)
}
