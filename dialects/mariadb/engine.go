// Package mariadb serves MariaDB sandboxes. Each is a user and a database of the same name.
package mariadb

import (
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strconv"
	"sync/atomic"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/query"
	rules "github.com/sqlgate/sqlgate/validator/mariadb"
)

const defaultPort = 13306

// Engine returns the definition of the MariaDB engine.
func Engine() engine.Definition {
	return engine.Definition{
		Engine:     config.Engine{Rules: rules.Table(), Schemes: []string{"mysql", "mariadb"}, Port: defaultPort},
		Check:      rules.Check,
		Split:      splitText,
		Order:      func(text string, columns int) query.Order { return read(text).Order(columns, "") },
		Writes:     writes,
		Volatile:   func(text string) string { return read(text).Volatile() },
		SQL:        dialect(),
		Launch:     launchServer,
		Open:       open,
		Connection: connection,

		ShutdownCodes: []string{"1053", "1317", "1927"}, // ER_SERVER_SHUTDOWN, ER_QUERY_INTERRUPTED, ER_CONNECTION_KILLED
	}
}

type instance struct {
	config    func() *config.Config
	log       *slog.Logger
	upstreams engine.Servers[*upstream]
	// version is that of the upstream last seen. A client is greeted before it says
	// who it is, and so before its own upstream is known.
	version atomic.Pointer[string]
}

func open(options engine.Options) (engine.Instance, error) {
	upstreams, err := engine.OpenServers(options.Upstreams, openUpstream)
	if err != nil {
		return nil, err
	}
	m := &instance{config: options.Config, log: options.Log, upstreams: upstreams}
	m.version.Store(new("5.5.5-10.11.0-MariaDB"))
	return m, nil
}

func (m *instance) Close() { m.upstreams.Close() }

func connection(login engine.Login) engine.Connection {
	port := strconv.Itoa(login.Port)
	dsn := url.URL{Scheme: "mysql", User: url.UserPassword(login.Name, login.Password), Host: net.JoinHostPort(login.Host, port), Path: login.Name}
	// From 11.4, MariaDB's clients insist on TLS unless they are told not to check the certificate, while
	// old ones must be asked for it. MySQL's know neither option, and only warn of one that is loose.
	option := "--loose-skip-ssl-verify-server-cert"
	if login.TLS {
		option = "--loose-ssl"
	}
	command := fmt.Sprintf("mariadb -h %s -P %s -u %s -p%s %[3]s %[5]s", login.Host, port, login.Name, login.Password, option)
	return engine.Connection{DSN: dsn.String(), Command: command, Database: login.Name}
}
