package sandbox

import (
	"context"
	"errors"
	"time"

	"github.com/sqlgate/sqlgate/internal/registry"
)

const (
	beatPause = time.Second
	// lease is how long a gate may be silent before others take over its work.
	lease = 15 * time.Second
	// recheckPause bounds how long a lost notice leaves a connection open.
	recheckPause = 30 * time.Second
)

// beat keeps this gate alive in a shared registry, and buries the gates that are not.
func (m *Manager) beat(ctx context.Context) {
	reachableSince := time.Now()
	every(ctx, beatPause, nil, func() {
		limited, cancel := context.WithTimeout(ctx, probeTime)
		defer cancel()
		switch err := m.Registry.Beat(limited, m.id); {
		case err != nil:
			reachableSince = time.Now()
		// After an outage every gate looks dead, so each gets a whole lease to show that it is not.
		case time.Since(reachableSince) > lease:
			m.warn(ctx, "cannot look for dead gates", m.Registry.Bury(limited, lease))
		}
	})
}

// listen acts on other gates' notices, and makes up for those that it may have missed.
func (m *Manager) listen(ctx context.Context) {
	reconnected := make(chan struct{}, 1)
	m.running.Go(func() { every(ctx, recheckPause, reconnected, func() { m.recheck(ctx) }) })
	ready := func() {
		select {
		case reconnected <- struct{}{}:
		default:
		}
	}
	receive := func(n registry.Notice) {
		switch {
		case n.From == m.id:
		case n.Evict != "":
			m.connections.Evict(n.Evict, n.Reason)
		case n.Cancel != "":
			m.running.Go(func() { m.connections.Cancel(ctx, n.Cancel) })
		}
	}
	connect := func() { m.warn(ctx, "cannot listen to the other gates", m.Registry.Listen(ctx, ready, receive)) }
	connect()
	every(ctx, beatPause, nil, connect)
}

// recheck ends the connections of sandboxes that are gone or have a new password.
// If the registry does not answer, they all stay.
func (m *Manager) recheck(ctx context.Context) {
	for id, password := range m.connections.Connected() {
		sb, err := m.Get(ctx, id)
		if errors.Is(err, ErrNotFound) || (err == nil && sb.Password != password) {
			m.connections.Evict(id, "The sandbox was deleted, or its password was changed.")
		}
	}
}

// evict ends a sandbox's connections on every gate.
func (m *Manager) evict(ctx context.Context, id, reason string) {
	m.connections.Evict(id, reason)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTime)
	defer cancel()
	m.warn(ctx, "cannot tell the other gates", m.Registry.Notify(ctx, registry.Notice{From: m.id, Evict: id, Reason: reason}))
}

// ForwardCancel passes a cancel key to the other gates.
func (m *Manager) ForwardCancel(ctx context.Context, key string) error {
	return m.Registry.Notify(ctx, registry.Notice{From: m.id, Cancel: key})
}
