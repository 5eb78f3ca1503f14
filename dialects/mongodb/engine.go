// Package mongodb serves MongoDB: its wire protocol, its sandboxes and its private server.
package mongodb

import (
	"fmt"
	"log/slog"
	"net"
	"strconv"

	"go.mongodb.org/mongo-driver/v2/bson"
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
		Split:      splitText,
		Order:      order,
		Writes:     writes,
		Volatile:   volatile,
		Launch:     launchServer,
		Open:       open,
		Connection: connection,

		ShutdownCodes: []string{"91", "11600", "11601"}, // ShutdownInProgress, InterruptedAtShutdown, Interrupted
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
	servers  engine.Servers[*server]
	accounts accounts
	// largeText holds largeTextBudget.
	largeText *semaphore.Weighted
	// serviceID tells a load-balanced driver which connections lead to this gate.
	serviceID bson.ObjectID
	log       *slog.Logger
}

func open(options engine.Options) (engine.Instance, error) {
	servers, err := engine.OpenServers(options.Upstreams, newServer)
	if err != nil {
		return nil, err
	}
	return &instance{
		servers: servers, accounts: accounts{byName: map[string]*account{}},
		largeText: semaphore.NewWeighted(largeTextBudget), serviceID: bson.NewObjectID(), log: options.Log,
	}, nil
}

func (m *instance) Close() { m.servers.Close() }
