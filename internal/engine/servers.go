package engine

import (
	"errors"
	"fmt"
	"io"
	"net/url"

	"github.com/sqlgate/sqlgate/config"
)

// Servers holds a dialect's handle on each of its upstreams, by the upstream's name.
type Servers[S io.Closer] map[string]S

// OpenServers opens every upstream, or none.
func OpenServers[S io.Closer](upstreams []config.Upstream, open func(admin *url.URL) (S, error)) (Servers[S], error) {
	servers := Servers[S]{}
	for _, upstream := range upstreams {
		s, err := open(upstream.URL)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("upstream %s: %w", upstream.Name, err), servers.Close())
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
func (servers Servers[S]) Close() (err error) {
	for _, s := range servers {
		err = errors.Join(err, s.Close())
	}
	return err
}
