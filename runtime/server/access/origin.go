package access

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/server/problem"
)

// Origins lists the web origins whose pages may call. "*" stands for any.
type Origins []string

// Validate refuses an entry that no browser would send as its origin.
func (o Origins) Validate() error {
	for _, origin := range o {
		u, err := url.Parse(origin)
		if origin != "*" && (err != nil || u.Host == "" || strings.Contains(u.Host, "*") || !strings.EqualFold(origin, u.Scheme+"://"+u.Host)) {
			return fmt.Errorf("the origin %q is not like https://app.example.org, with no path", origin)
		}
	}
	return nil
}

// Lists reports whether r comes from a page of a listed origin.
func (o Origins) Lists(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	return origin != "" && slices.ContainsFunc(o, func(listed string) bool {
		return listed == "*" || strings.EqualFold(withoutDefaultPort(listed), origin)
	})
}

// withoutDefaultPort spells an origin as browsers do.
func withoutDefaultPort(origin string) string {
	if strings.HasPrefix(origin, "https:") {
		return strings.TrimSuffix(origin, ":443")
	}
	return strings.TrimSuffix(origin, ":80")
}

var crossOrigin = http.NewCrossOriginProtection()

// Check lets a page of a listed origin read the reply. It refuses a POST from
// any other site's page, which a browser sends without asking when it is a form.
func (o Origins) Check(w http.ResponseWriter, r *http.Request) error {
	if o.Lists(r) {
		Share(w, r)
		return nil
	}
	if crossOrigin.Check(r) != nil {
		return problem.New(http.StatusForbidden, "pages of this origin may not call; add it to the CORS origins")
	}
	return nil
}

// Share lets the page that made r read the reply.
func Share(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
	h.Set("Access-Control-Expose-Headers", "Retry-After")
	h.Set("Vary", "Origin")
}

// IsPreflight reports whether r is a browser asking leave to send a request.
func IsPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != ""
}

// Preflight answers a preflight, which carries no credentials.
func Preflight(w http.ResponseWriter, r *http.Request, listed bool) {
	if !listed {
		problem.Write(w, problem.New(http.StatusForbidden, "this origin is not among the CORS origins"))
		return
	}
	Share(w, r)
	h := w.Header()
	h.Set("Access-Control-Allow-Methods", "GET, POST")
	h.Set("Access-Control-Allow-Headers", "*, Authorization") // the star does not cover Authorization
	h.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
}

// CheckLocalHost refuses a request addressed to a name that is not this
// machine's own. Such a request comes from a web page whose site has pointed
// its name at the loopback address, to pass as the same origin.
func CheckLocalHost(r *http.Request) error {
	host := strings.TrimSuffix(strings.ToLower((&url.URL{Host: r.Host}).Hostname()), ".")
	if host == "" || host == "localhost" || strings.HasSuffix(host, ".localhost") || net.ParseIP(host) != nil {
		return nil
	}
	return problem.New(http.StatusForbidden,
		"this server has no API key, so it answers only to localhost or an IP address; start it with --api-key-file or --anonymous to use another name")
}
