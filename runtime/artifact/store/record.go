package store

import (
	"encoding/json"
	"net/http"
	"regexp"

	"unirvqa.io/unirvqa/runtime/artifact"
)

// recordPattern bounds the number of a Job's records, which the quota does not.
var recordPattern = regexp.MustCompile(`^(progress|checkpoint|result)(-[1-9][0-9]?)?$`)

// job gives the UID that the path names. It must be the caller's own, unless the
// manager is reading.
func (c *call) job() (string, error) {
	uid := c.r.PathValue("job")
	if uid == artifact.Self {
		uid = c.caller.Job
	}
	switch {
	case uid != c.caller.Job && (!c.caller.Manager || c.r.Method != http.MethodGet):
		return "", refuse(http.StatusForbidden, "a Job may use only its own UID")
	case !uidPattern.MatchString(uid):
		return "", refuse(http.StatusBadRequest, "name a Job's UID")
	}
	return uid, nil
}

func (c *call) recordKey() (string, error) {
	uid, err := c.job()
	record := c.r.PathValue("record")
	if err == nil && !recordPattern.MatchString(record) {
		err = refuse(http.StatusBadRequest, "name progress, checkpoint or result")
	}
	return jobKey(uid, record), err
}

// putRecord ignores the quota, or a Job could not say that it is spent.
func (c *call) putRecord() error {
	key, err := c.recordKey()
	if err != nil {
		return err
	}
	data, err := c.body(artifact.MaxRecordBytes)
	if err != nil {
		return err
	}
	if !json.Valid(data) {
		return refuse(http.StatusBadRequest, "a record must be JSON")
	}
	return c.space.writeAll(c.ctx, key, data)
}

func (c *call) getRecord() error {
	key, err := c.recordKey()
	if err != nil {
		return err
	}
	data, err := c.server.storage.bucket.ReadAll(c.ctx, c.space.prefix+key)
	if err != nil {
		return err
	}
	if !json.Valid(data) {
		return refuse(http.StatusNotFound, "the record is damaged")
	}
	return c.reply(json.RawMessage(data))
}

// abandonTree removes only the mark by which a Job holds a tree.
func (c *call) abandonTree() error {
	uid, err := c.job()
	if err != nil {
		return err
	}
	return c.server.storage.remove(c.ctx, c.space.prefix+jobKey(uid, artifact.Hex(c.digest)))
}
