package cluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
)

const auditLog = "audit.log"

// auditPolicy records the writes of ServiceAccounts other than Kubernetes' own. Leases and access reviews are
// left out: a manager at rest sends them too, and they change nothing.
const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- level: None
  userGroups: ["system:serviceaccounts:kube-system"]
- level: None
  resources: [{group: coordination.k8s.io}, {group: authorization.k8s.io}, {group: authentication.k8s.io}]
- level: Metadata
  userGroups: ["system:serviceaccounts"]
  verbs: [create, update, patch, delete, deletecollection]
`

// Write is one request to change something, as the API server recorded it.
type Write struct {
	Verb string
	// Resource is the plural name, with the subresource if any: "subnamespaceanchors/status".
	Resource string
	// Namespace of a request for a Namespace object is that namespace, except on create.
	Namespace string
	Name      string
	// Code is the HTTP status of the answer.
	Code int
	Time time.Time
}

func (w Write) String() string {
	return fmt.Sprintf("%s %s %s/%s: %d", w.Verb, w.Resource, w.Namespace, w.Name, w.Code)
}

type auditEvent struct {
	Verb           string
	User           struct{ Username string }
	ObjectRef      struct{ Resource, Subresource, Namespace, Name string }
	ResponseStatus struct{ Code int }
	StageTimestamp time.Time
}

// ManagerWrites lists every write that the manager has sent, refused ones and no-ops too, oldest first.
// Leases, access reviews and the events that announce a leader are left out.
func (c *Cluster) ManagerWrites() ([]Write, error) {
	log, err := os.ReadFile(c.sandbox.path(logsDir, auditLog))
	if err != nil {
		return nil, err
	}
	manager := c.installed()
	var writes []Write
	for line := range bytes.Lines(log) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // It is still being written.
		}
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("reading the audit log: %w", err)
		}
		ref := event.ObjectRef
		election := ref.Resource == "events" && ref.Namespace == manager.namespace
		if event.User.Username == manager.user() && !election {
			writes = append(writes, Write{
				Verb: event.Verb, Resource: strings.TrimSuffix(ref.Resource+"/"+ref.Subresource, "/"),
				Namespace: ref.Namespace, Name: ref.Name, Code: event.ResponseStatus.Code, Time: event.StageTimestamp,
			})
		}
	}
	return writes, nil
}
