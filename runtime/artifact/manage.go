package artifact

import (
	"context"
	"fmt"
	"net/http"
)

// WriteRecord stores v, as JSON, under the UID of the caller's own Job.
func (c *Client) WriteRecord(ctx context.Context, record Record, v any) error {
	return doing("writing the Job's "+string(record), c.call(ctx, http.MethodPut, c.path("jobs", Self, string(record)), v, nil))
}

// ReadRecord decodes what a Job wrote into v. A record that is not written yet
// gives ErrNotFound. The manager may read any Job's, and a Job those of Self.
func (c *Client) ReadRecord(ctx context.Context, jobUID string, record Record, v any) error {
	return doing("reading the Job's "+string(record), c.call(ctx, http.MethodGet, c.path("jobs", jobUID, string(record)), nil, v))
}

// Abandon lets collection take a tree that the caller's own Job has pushed.
func (c *Client) Abandon(ctx context.Context, tree string) error {
	return doing("giving up a tree", c.call(ctx, http.MethodDelete, c.path("jobs", Self, "trees", tree), nil, nil))
}

// Missing gives those of trees that the store lacks, wholly or in part.
// It is for the manager.
func (c *Client) Missing(ctx context.Context, trees ...string) ([]string, error) {
	var missing Digests
	err := c.call(ctx, http.MethodPost, c.path("missing"), Digests{trees}, &missing)
	return missing.Digests, doing("asking what the store lacks", err)
}

// Collect removes what the namespace no longer needs. It keeps what roots
// reach, and what was pushed or read within the store's grace period.
// It is for the manager.
func (c *Client) Collect(ctx context.Context, roots Roots) (Collected, error) {
	var done Collected
	err := c.call(ctx, http.MethodPost, c.path("collect"), roots, &done)
	return done, doing("collecting unused artifacts", err)
}

// RemoveAll removes all that the namespace has stored, whatever its age.
// It is for the manager.
func (c *Client) RemoveAll(ctx context.Context) error {
	return doing("removing a namespace's artifacts", c.call(ctx, http.MethodDelete, c.path(), nil, nil))
}

// Namespaces lists the UIDs of the namespaces that have something stored.
// It is for the manager.
func (c *Client) Namespaces(ctx context.Context) ([]string, error) {
	var list Namespaces
	err := c.call(ctx, http.MethodGet, "/v1/namespaces", nil, &list)
	return list.UIDs, doing("listing the store's namespaces", err)
}

func doing(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", what, err)
}
