package gate

import (
	"context"
	"sync"
	"time"
)

// announcePause is how long AddressFile may hold an admin token that was replaced through another gate.
const announcePause = 2 * time.Second

// An announcement is what AddressFile holds.
type announcement struct {
	mu    sync.Mutex
	dir   *dataDir
	token string
}

// AdminToken returns the first admin's token, as AddressFile holds it.
func (g *Service) AdminToken() string {
	g.announced.mu.Lock()
	defer g.announced.mu.Unlock()
	return g.announced.token
}

// announce writes AddressFile, unless it has the admin token already.
func (g *Service) announce(ctx context.Context) error {
	a := &g.announced
	a.mu.Lock()
	defer a.mu.Unlock()
	token, err := g.Tokens.AdminSecret(ctx)
	if err != nil || token == a.token {
		return err
	}
	if err := a.dir.announce(g.LocalURL(), token); err != nil {
		return err
	}
	a.token = token
	return nil
}

func (g *Service) tokenEnded(ctx context.Context, id string) {
	g.Python.EndSessionsOf(id)
	defer g.Runner.CloseSessionsOf(id)
	if err := g.announce(context.WithoutCancel(ctx)); err != nil {
		g.Log.Error("cannot write the admin token to "+AddressFile+"; a restart does", "error", err)
	}
}

func (g *Service) followAdminToken(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(announcePause):
			_ = g.announce(ctx) // The next round tries again, and an outage of the registry is reported elsewhere.
		}
	}
}
