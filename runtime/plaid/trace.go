package plaid

import "time"

// Stage is what one stage of searches has cost.
type Stage struct {
	Time         time.Duration
	MultiplyAdds int
	// Bytes are those read from the codebook and the segments.
	Bytes int
}

// Trace adds up the costs of the searches that it is given to, one at a time.
type Trace struct{ Centroids, Walk, Interact, Estimate, Rescore Stage }

// lap charges a stage the time since the last lap.
func (s *search) lap(stage *Stage) {
	now := time.Now()
	stage.Time, s.lapped = stage.Time+now.Sub(s.lapped), now
}
