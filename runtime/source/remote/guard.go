package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

// dialTimeout is for each address of a host.
const dialTimeout = 10 * time.Second

// metadata has the clouds' metadata servers that are not link-local.
var metadata = []netip.Prefix{
	netip.MustParsePrefix("fd00:ec2::/32"),      // AWS
	netip.MustParsePrefix("fd20:ce::254/128"),   // Google
	netip.MustParsePrefix("168.63.129.16/32"),   // Azure
	netip.MustParsePrefix("100.100.100.200/32"), // Alibaba
	netip.MustParsePrefix("192.0.0.192/32"),     // Oracle
}

// carriers gives the IPv6 ranges that carry an IPv4 address, and the byte at which they do.
var carriers = map[netip.Prefix]int{
	netip.MustParsePrefix("::/96"):           12,
	netip.MustParsePrefix("::ffff:0:0:0/96"): 12, // SIIT
	netip.MustParsePrefix("64:ff9b::/96"):    12, // NAT64
	netip.MustParsePrefix("64:ff9b:1::/48"):  12,
	netip.MustParsePrefix("2002::/16"):       2, // 6to4
}

func forbidden(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	for carrier, at := range carriers {
		if carrier.Contains(ip) {
			return forbidden(netip.AddrFrom4([4]byte(ip.AsSlice()[at:])))
		}
	}
	return ip.IsLinkLocalUnicast() || ip.IsLinkLocalMulticast() ||
		slices.ContainsFunc(metadata, func(p netip.Prefix) bool { return p.Contains(ip) })
}

// numberPattern matches the end of hosts like 2852039166 and 0xa9.0xfe.1.1,
// which some resolvers and proxies read as addresses.
var numberPattern = regexp.MustCompile(`(^|\.)(0x[0-9a-f]*|[0-9]+)$`)

// resolve gives a host's addresses, and refuses it if any is forbidden.
func (s *session) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	ip, err := netip.ParseAddr(host)
	ips := []netip.Addr{ip}
	if err != nil {
		name := strings.TrimSuffix(strings.ToLower(host), ".")
		if numberPattern.MatchString(name) || name == "metadata.google.internal" || name == "metadata.goog" {
			return nil, permanentf("refused %s, which is or may be a cloud's metadata server", host)
		}
		if ips, err = s.Lookup(ctx, host); err != nil {
			return nil, err
		}
	}
	if i := slices.IndexFunc(ips, forbidden); i >= 0 {
		return nil, permanentf("refused %s: %s is a link-local or cloud metadata address", host, ips[i].Unmap())
	}
	return ips, nil
}

// refusal is nil for a host that passes, or cannot be resolved here.
func (s *session) refusal(ctx context.Context, host string) error {
	if _, err := s.resolve(ctx, host); errors.Is(err, ErrPermanent) {
		return err
	}
	return nil
}

// dial makes every connection of a source. It connects to the very addresses
// that it checked, so a name cannot resolve to another in between.
func (s *session) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	ips, err := s.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	// IPv4 goes first: a broken route to it fails at once, and one to IPv6 often hangs.
	ips = slices.SortedStableFunc(slices.Values(ips), func(a, b netip.Addr) int { return a.Unmap().BitLen() - b.Unmap().BitLen() })
	first := fmt.Errorf("%s has no address", host)
	for i, ip := range ips {
		ctx, cancel := context.WithTimeout(ctx, dialTimeout)
		conn, err := s.Dial(ctx, network, net.JoinHostPort(ip.Unmap().String(), port))
		cancel()
		if err == nil {
			return watchedConn{conn, s.Stall}, nil
		}
		if i == 0 {
			first = err
		}
	}
	return nil, first
}

// watchedConn fails once it has been silent for too long.
type watchedConn struct {
	net.Conn
	stall time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(c.stall)) // a closed connection fails the read
	n, err := c.Conn.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = stalled(c.stall)
	}
	return n, err
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall)) // also for a read that began while it was idle
	return c.Conn.Write(p)
}

func stalled(after time.Duration) error { return fmt.Errorf("stalled: nothing arrived for %v", after) }
