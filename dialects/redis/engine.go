// Package redis serves Redis. A sandbox is an ACL user and one logical database.
// Channels belong to no database, so the gate puts the user's name before each.
package redis

import (
	"fmt"
	"net"
	"net/url"
	"strconv"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/engine"
	rules "github.com/sqlgate/sqlgate/validator/redis"
)

// Engine returns the Redis engine.
func Engine() engine.Definition {
	return engine.Definition{
		Engine:     config.Engine{Rules: rules.Table(), Schemes: []string{"redis", "rediss"}, Port: 16379},
		Check:      rules.Check,
		Split:      splitText,
		Order:      order,
		Writes:     writes,
		Volatile:   volatile,
		Launch:     launchServer,
		Open:       open,
		Connection: connection,
	}
}

type instance struct {
	servers engine.Servers[*server]
}

func open(options engine.Options) (engine.Instance, error) {
	servers, err := engine.OpenServers(options.Upstreams, newServer)
	if err != nil {
		return nil, err
	}
	return &instance{servers: servers}, nil
}

func (e *instance) Close() { e.servers.Close() }

func connection(login engine.Login) engine.Connection {
	dsn := url.URL{
		Scheme: "redis", User: url.UserPassword(login.Name, login.Password),
		Host: net.JoinHostPort(login.Host, strconv.Itoa(login.Port)), Path: "/0",
	}
	if login.TLS {
		dsn.Scheme = "rediss"
	}
	return engine.Connection{DSN: dsn.String(), Command: fmt.Sprintf("redis-cli --no-auth-warning -u '%s'", &dsn), Database: "0"}
}
