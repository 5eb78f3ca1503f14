// Package mongodb serves MongoDB: its wire protocol, its sandboxes and its private server.
package mongodb

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"

	"golang.org/x/sync/semaphore"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/engine"
	rules "github.com/sqlgate/sqlgate/validator/mongodb"
)

// Engine returns MongoDB's definition.
func Engine() engine.Definition {
	return engine.Definition{
		Engine:     config.Engine{Rules: rules.Table(), Schemes: []string{"mongodb"}, Port: 17017},
		Check:      rules.Check,
		Order:      order,
		Writes:     writes,
		Launch:     launchServer,
		Open:       open,
		Connection: connection,
	}
}

func connection(l engine.Login) engine.Connection {
	dsn := fmt.Sprintf("mongodb://%s:%s@%s/%s", l.Name, l.Password, net.JoinHostPort(l.Host, strconv.Itoa(l.Port)), l.Name)
	if l.TLS {
		dsn += "?tls=true"
	}
	return engine.Connection{DSN: dsn, Command: "mongosh '" + dsn + "'", Database: l.Name}
}

type instance struct {
	servers  map[string]*server
	accounts accounts
	// largeText holds largeTextBudget.
	largeText *semaphore.Weighted
	log       *slog.Logger
}

func open(options engine.Options) (engine.Instance, error) {
	m := &instance{
		servers: map[string]*server{}, accounts: accounts{byName: map[string]*account{}},
		largeText: semaphore.NewWeighted(largeTextBudget), log: options.Log,
	}
	for _, upstream := range options.Upstreams {
		s, err := newServer(upstream.URL)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("upstream %s: %w", upstream.Name, err), m.Close())
		}
		m.servers[upstream.Name] = s
	}
	return m, nil
}

func (m *instance) server(name string) (*server, error) {
	if s, ok := m.servers[name]; ok {
		return s, nil
	}
	return nil, fmt.Errorf("no MongoDB upstream is named %q", name)
}

func (m *instance) Close() (err error) {
	for _, s := range m.servers {
		err = errors.Join(err, s.close())
	}
	return err
}
