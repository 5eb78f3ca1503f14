// Package postgres serves PostgreSQL: its wire protocol, its sandboxes and its datasets.
package postgres

import (
	"net"
	"net/url"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/query"
	rules "github.com/sqlgate/sqlgate/validator/postgres"
)

// Engine returns the definition of the PostgreSQL engine.
func Engine() engine.Definition {
	return engine.Definition{
		Engine:     config.Engine{Rules: rules.Table(), Schemes: []string{"postgres", "postgresql"}, Port: 15432},
		Check:      rules.Check,
		Split:      splitText,
		Order:      func(text string, columns int) query.Order { return read(text).Order(columns, "") },
		Writes:     writes,
		Volatile:   func(text string) string { return read(text).Volatile() },
		SQL:        dialect(),
		Launch:     launchServer,
		Open:       open,
		Connection: connection,

		ShutdownCodes: []string{"57P01", "57P02"}, // admin_shutdown, crash_shutdown
	}
}

// An instance is the open engine.
type instance struct {
	judge   *rules.Judge
	servers engine.Servers[*server]
	// inner is the login of a conn, less the sandbox.
	inner *pgconn.Config
}

func open(options engine.Options) (engine.Instance, error) {
	inner, err := pgconn.ParseConfig("host=/link sslmode=disable channel_binding=disable target_session_attrs=any")
	if err != nil {
		return nil, err
	}
	servers, err := engine.OpenServers(options.Upstreams, func(admin *url.URL) (*server, error) { return newServer(admin, options.Log) })
	if err != nil {
		return nil, err
	}
	return &instance{judge: rules.NewJudge(), servers: servers, inner: inner}, nil
}

func (e *instance) Close() { e.servers.Close() }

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
