package access

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"unirvqa.io/unirvqa/runtime/server/problem"
)

// maxCallers bounds a Limiter's memory. The longest silent caller is forgotten.
const maxCallers = 16384

// Rate is a token bucket's settings. The zero value is no limit.
type Rate struct {
	PerMinute int
	Burst     int
}

// Limiter keeps a bucket for each caller. The zero value is ready, and it is
// safe for concurrent use.
type Limiter struct {
	mu      sync.Mutex
	buckets *simplelru.LRU[string, *rate.Limiter]
}

// Take counts one request, or returns a 429 problem that says when to return.
func (l *Limiter) Take(caller string, r Rate) error {
	if r.PerMinute <= 0 {
		return nil
	}
	perSecond, burst := rate.Limit(r.PerMinute)/60, max(1, r.Burst)

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.buckets == nil {
		l.buckets, _ = simplelru.NewLRU[string, *rate.Limiter](maxCallers, nil) // fails only on a size below 1
	}
	bucket, ok := l.buckets.Get(caller)
	if !ok || bucket.Limit() != perSecond || bucket.Burst() != burst {
		bucket = rate.NewLimiter(perSecond, burst)
		l.buckets.Add(caller, bucket)
	}
	if bucket.Allow() {
		return nil
	}
	wait := time.Duration((1 - bucket.Tokens()) / float64(perSecond) * float64(time.Second))
	return problem.New(http.StatusTooManyRequests, "you are over the limit of %d requests a minute", r.PerMinute).
		RetryAfter(max(wait, time.Second))
}

// Proxies lists the networks whose X-Forwarded-For header is believed.
type Proxies []netip.Prefix

// ParseProxies reads networks in CIDR notation.
func ParseProxies(networks []string) (Proxies, error) {
	var proxies Proxies
	for _, network := range networks {
		prefix, err := netip.ParsePrefix(network)
		if err != nil {
			return nil, fmt.Errorf("a trusted proxy must be a network such as 10.0.0.0/8: %w", err)
		}
		proxies = append(proxies, prefix)
	}
	return proxies, nil
}

// Caller names a caller who has no credentials, by the nearest address that is
// not a trusted proxy's. An IPv6 host owns a whole /64, so that is the name.
func (p Proxies) Caller(r *http.Request) string {
	addr := parseAddress(r.RemoteAddr)
	hops := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
	for hops != "" && slices.ContainsFunc(p, func(n netip.Prefix) bool { return n.Contains(addr) }) {
		comma := strings.LastIndexByte(hops, ',')
		hop := parseAddress(strings.TrimSpace(hops[comma+1:]))
		if !hop.IsValid() {
			break
		}
		addr, hops = hop, hops[:max(comma, 0)]
	}
	if addr.Is6() {
		return netip.PrefixFrom(addr, 64).Masked().String()
	}
	return addr.String()
}

// parseAddress reads an IP address, with or without a port.
func parseAddress(s string) netip.Addr {
	if withPort, err := netip.ParseAddrPort(s); err == nil {
		return withPort.Addr().Unmap()
	}
	addr, _ := netip.ParseAddr(s)
	return addr.Unmap()
}
