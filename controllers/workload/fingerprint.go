package workload

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Fingerprint returns a short digest of values that encode as JSON. Statuses
// and annotations store these to tell whether something has changed.
func Fingerprint(values ...any) string {
	data, err := json.Marshal(values)
	if err != nil {
		panic(err) // all callers pass API types, which were decoded from JSON
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}
