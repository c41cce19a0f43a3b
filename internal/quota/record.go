package quota

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
)

const (
	recordVersion = 1
	// MaxRecordBytes bounds a stored ledger.
	MaxRecordBytes = 128 << 10
)

// record is a ledger as it is stored.
type record struct {
	Version int `json:"version"`
	// UID is that of the ConfigMap that holds the record. A restored ConfigMap has another UID, which tells us to ignore the
	// record, because its resourceVersions come from another cluster.
	UID types.UID `json:"uid"`

	Ledger
}

// Encode returns the text to store in the object with this UID.
func (l Ledger) Encode(uid types.UID) (string, error) {
	text, err := json.Marshal(record{Version: recordVersion, UID: uid, Ledger: l})
	if err == nil && len(text) > MaxRecordBytes {
		err = fmt.Errorf("%d reservations are waiting to land or expire, which is more than fit in %d KiB; try again shortly",
			len(l.Reservations), MaxRecordBytes>>10)
	}
	return string(text), err
}

// DecodeLedger reads the text of the object with this UID. No text is an empty ledger.
func DecodeLedger(text string, uid types.UID) (Ledger, error) {
	if text == "" {
		return Ledger{}, nil
	}
	var stored record
	err := json.Unmarshal([]byte(text), &stored)
	switch {
	case stored.Version > recordVersion:
		return Ledger{}, fmt.Errorf("it has format %d, from a later release, and this one reads format %d", stored.Version, recordVersion)
	case err != nil:
		return Ledger{}, fmt.Errorf("it is not a record of reservations: %w", err)
	case stored.UID != uid:
		return Ledger{}, nil
	}
	return stored.Ledger, nil
}
