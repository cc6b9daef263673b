package report

import (
	"encoding/json"
	"net/http"

	"unirvqa.io/unirvqa/gateway/signing"
	"unirvqa.io/unirvqa/runtime/pod/ticket"
	"unirvqa.io/unirvqa/runtime/server/access"
	"unirvqa.io/unirvqa/runtime/server/problem"
)

// Port is where a gateway serves reports, unless its pod has a port named "metrics".
const Port = 8081

// Prefix begins the path of every report.
const Prefix = "/reports/v1/"

// audience is no Endpoint's UID, so a ticket that a pod has seen opens no report.
const audience = "reports"

// Source is a gateway, as reports see it.
type Source interface {
	Loads() Loads
	Release(endpointUID, id string) Release
}

// Handler serves source's reports, under Prefix, to holders of key.
func Handler(source Source, key *signing.Key) (http.Handler, error) {
	tickets, err := ticket.NewChecker(key.Public(), audience)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	handle := func(name string, report func(*http.Request) any) {
		mux.HandleFunc("GET "+Prefix+name, func(w http.ResponseWriter, r *http.Request) {
			if err := tickets.Check(access.Bearer(r)); err != nil {
				problem.Write(w, problem.New(http.StatusUnauthorized, "%v", err))
				return
			}
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(report(r)) // fails only if the caller has gone
		})
	}
	handle("loads", func(*http.Request) any { return source.Loads() })
	handle("release", func(r *http.Request) any {
		return source.Release(r.FormValue("endpoint"), r.FormValue("id"))
	})
	return mux, nil
}
