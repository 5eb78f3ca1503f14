// Package postgres serves PostgreSQL: its wire protocol, its sandboxes and its datasets.
package postgres

import (
	"fmt"
	"net"
	"net/url"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/engine"
	rules "github.com/sqlgate/sqlgate/validator/postgres"
)

// Engine returns the definition of the PostgreSQL engine.
func Engine() engine.Definition {
	return engine.Definition{
		Engine:     config.Engine{Rules: rules.Table(), Schemes: []string{"postgres", "postgresql"}, Port: 15432},
		Check:      rules.Check,
		Order:      order,
		Writes:     writes,
		Launch:     launchServer,
		Open:       open,
		Connection: connection,
	}
}

// An instance is the open engine.
type instance struct {
	judge   *rules.Judge
	servers map[string]*server
	// inner is the login of the HTTP API's own client, less the sandbox.
	inner *pgconn.Config
}

func open(options engine.Options) (engine.Instance, error) {
	inner, err := pgconn.ParseConfig("host=/link sslmode=disable channel_binding=disable target_session_attrs=any")
	if err != nil {
		return nil, err
	}
	e := &instance{judge: rules.NewJudge(), servers: map[string]*server{}, inner: inner}
	for _, upstream := range options.Upstreams {
		s, err := newServer(upstream.URL, options.Log)
		if err != nil {
			e.Close()
			return nil, fmt.Errorf("upstream %s: %w", upstream.Name, err)
		}
		e.servers[upstream.Name] = s
	}
	return e, nil
}

func (e *instance) Close() error {
	for _, s := range e.servers {
		s.admin.Close()
	}
	return nil
}

func (e *instance) server(name string) (*server, error) {
	if s, ok := e.servers[name]; ok {
		return s, nil
	}
	return nil, fmt.Errorf("no PostgreSQL upstream is called %q", name)
}

func connection(login engine.Login) engine.Connection {
	dsn := url.URL{
		Scheme: "postgresql",
		User:   url.UserPassword(login.Name, login.Password),
		Host:   net.JoinHostPort(login.Host, strconv.Itoa(login.Port)),
		Path:   login.Name,
	}
	if login.TLS {
		dsn.RawQuery = "sslmode=require"
	}
	return engine.Connection{DSN: dsn.String(), Command: "psql '" + dsn.String() + "'", Database: login.Name}
}
