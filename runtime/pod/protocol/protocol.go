// Package protocol is what a gateway and a runtime pod say to each other,
// beside the public API. Gateways and pods of different versions meet during
// an upgrade, so fields may be added but never changed.
package protocol

import "unirvqa.io/unirvqa/runtime/release"

// AssignPath takes an Assignment by PUT and replies with the pod's State.
const AssignPath = "/gateway/v1/releases"

// MaxReleases is how many releases a pod holds at once.
const MaxReleases = 2

// Headers.
const (
	// ReleaseHeader, on a request, names the release that must answer it.
	ReleaseHeader = "Unirvqa-Release"
	// EndpointHeader, on a request, names the Endpoint that it was sent to.
	EndpointHeader = "Unirvqa-Endpoint"
	// RefusedHeader, on a reply, says that the pod did no work and that the
	// request may go elsewhere. Its value is one of the reasons below.
	RefusedHeader = "Unirvqa-Refused"
)

// Reasons for a refusal.
const (
	RefusedFull    = "full"
	RefusedNotOpen = "not-open"
	RefusedTicket  = "ticket"
)

// Assignment names the releases that a pod should hold.
type Assignment struct {
	// Sequence grows with each change of the Endpoint. It lets a pod ignore a
	// gateway whose view is behind another's.
	Sequence uint64 `json:"sequence"`
	// Releases are opened in this order.
	Releases []Release `json:"releases"`
}

// Release is a release's document, under the name that requests give it.
type Release struct {
	Name     string          `json:"name"`
	Document release.Release `json:"document"`
}

// State is a pod's reply to an Assignment.
type State struct {
	// Slots is how many requests the pod runs at once.
	Slots int `json:"slots"`
	// Releases holds, by name, all that are assigned or still open.
	Releases map[string]Progress `json:"releases"`
}

// Progress is the state of one release. With neither field set it is still
// opening.
type Progress struct {
	Open bool `json:"open,omitempty"`
	// Error says why the last try to open it failed. The pod tries again.
	Error string `json:"error,omitempty"`
}
