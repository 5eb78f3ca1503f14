package engine

import (
	"fmt"
	"net/url"

	"github.com/sqlgate/sqlgate/config"
)

// A Server is a dialect's handle on one upstream. Close has no error, because
// connections to a server that has died are no reason for a stop to fail.
type Server interface{ Close() }

// Servers holds a dialect's servers, by their upstreams' names.
type Servers[S Server] map[string]S

// OpenServers opens every upstream, or none.
func OpenServers[S Server](upstreams []config.Upstream, open func(admin *url.URL) (S, error)) (Servers[S], error) {
	servers := Servers[S]{}
	for _, upstream := range upstreams {
		s, err := open(upstream.URL)
		if err != nil {
			servers.Close()
			return nil, fmt.Errorf("upstream %s: %w", upstream.Name, err)
		}
		servers[upstream.Name] = s
	}
	return servers, nil
}

// Named returns one server. The registry may name one that the configuration no longer has.
func (servers Servers[S]) Named(name string) (S, error) {
	s, ok := servers[name]
	if !ok {
		return s, fmt.Errorf("upstream %q is not configured", name)
	}
	return s, nil
}

// Close closes them all.
func (servers Servers[S]) Close() {
	for _, s := range servers {
		s.Close()
	}
}
