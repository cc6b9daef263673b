package artifact

import (
	"errors"
	"strconv"
)

// How a pod or Job finds the store.
const (
	// Audience is that of the projected ServiceAccount token.
	Audience = "store.unirvqa.io"
	// EnvURL holds the store's address.
	EnvURL = "UNIRVQA_STORE_URL"
	// EnvTokenFile holds the token's path, if that is not DefaultTokenFile.
	EnvTokenFile     = "UNIRVQA_STORE_TOKEN_FILE"
	DefaultTokenFile = "/var/run/secrets/unirvqa.io/store/token"
)

// Self stands for the caller's own namespace or Job in the store's paths.
const Self = "self"

// MaxRecordBytes bounds each Record.
const MaxRecordBytes = 256 << 10

// Errors that the store's replies match under errors.Is.
var (
	ErrNotFound = errors.New("not in the store")
	ErrDenied   = errors.New("refused by the store")
	ErrQuota    = errors.New("the store has no room")
	// ErrCorrupt is bytes that differ from their digest or size.
	ErrCorrupt = errors.New("the bytes do not match their digest")
	// ErrUnavailable is a store that could not be reached, or kept failing.
	ErrUnavailable = errors.New("the store is unavailable")
)

// Record is one of the documents that a Job writes under its UID.
type Record string

// The records.
const (
	Progress   Record = "progress"
	Checkpoint Record = "checkpoint"
	Result     Record = "result"
)

// Of names the record of one pod of an Indexed Job. The first has the Job's own.
func (r Record) Of(shard int) Record {
	if shard == 0 {
		return r
	}
	return r + Record("-"+strconv.Itoa(shard))
}

// Digests is the body of requests and replies that list blobs or trees.
type Digests struct {
	Digests []string `json:"digests"`
}

// Roots is all that a namespace still needs.
type Roots struct {
	Trees []string `json:"trees"`
	// Jobs are the UIDs of Jobs whose records and pushed trees are kept.
	Jobs []string `json:"jobs"`
}

// Collected is what a collection did.
type Collected struct {
	Removed      int   `json:"removed"`
	RemovedBytes int64 `json:"removedBytes"`
	KeptBytes    int64 `json:"keptBytes"`
	// Young counts objects kept for their age alone. If it is not zero,
	// collect again later.
	Young int `json:"young"`
}

// Namespaces lists the UIDs of namespaces that have something stored.
type Namespaces struct {
	UIDs []string `json:"uids"`
}
