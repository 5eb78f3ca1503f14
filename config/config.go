// Package config turns defaults, a YAML file, SQLGATE_* variables and flags, in
// rising order of precedence, into one validated Config.
package config

import (
	"crypto/tls"
	"net/netip"
	"net/url"
	"time"

	"github.com/sqlgate/sqlgate/validator"
)

// HTTP is the name of the HTTP listener among the ports.
const HTTP = "http"

// A Config is a gate's whole configuration. It is not changed after Load.
type Config struct {
	DataDir   string
	Engines   []string
	Upstreams []Upstream
	// Drain names the upstreams that get no new sandboxes.
	Drain []string
	// Registry is a PostgreSQL URL, or empty for a file in the data directory.
	Registry string
	// MasterKey is nil unless SQLGATE_MASTER_KEY is set.
	MasterKey []byte
	Demo      bool

	Host           string
	Ports          map[string]int // by engine, and HTTP
	TrustedProxies []netip.Prefix
	AdvertiseHost  string
	AdvertisePorts map[string]int
	AdvertiseURL   string
	CORSOrigins    []string

	// Certificate is nil if TLS is off.
	Certificate *tls.Certificate
	TLSRequired bool

	LoginTimeout time.Duration
	DrainTimeout time.Duration
	MaxClients   int
	MaxSandboxes int
	PoolSize     int
	MaxUpload    int64
	MaxWorkspace int64
	// MaxHeavyMemory is for all the long statements on one upstream.
	MaxHeavyMemory int64
	// MaxSQLiteHeld is for all the SQLite connections that are not computing.
	MaxSQLiteHeld int64
	MaxDownload   int64
	FrozenLife    time.Duration
	// MaxCodeProcesses and MaxCodeTotalMemory are for all the processes that run Python.
	MaxCodeProcesses   int
	MaxCodeTotalMemory int64

	AuditFile    string
	AuditMaxSize int64
	AuditKeep    int

	// Profiles holds the built-in profiles and the operator's.
	Profiles map[string]*Profile
}

// An Upstream is a database server that the gate makes sandboxes on.
type Upstream struct {
	// Name identifies the server in the registry: the URL's fragment, or else its address.
	Name   string
	Engine string
	// URL is an admin login.
	URL *url.URL
}

// A Profile is a policy per engine, and the limits that go with it.
type Profile struct {
	Limits   Limits
	Policies map[string]*validator.Policy // by engine
	readOnly map[string]*validator.Policy
}

// Policy returns an engine's policy, or its read-only form.
func (p *Profile) Policy(engine string, readOnly bool) *validator.Policy {
	if readOnly {
		return p.readOnly[engine]
	}
	return p.Policies[engine]
}

// Limits are what the gate enforces on each sandbox of a profile. Sizes are in bytes.
type Limits struct {
	StatementTimeout       time.Duration
	IdleTransactionTimeout time.Duration
	IdleTimeout            time.Duration
	SandboxLife            time.Duration
	MaxStatement           int64
	MaxResult              int64
	MaxHTTPResult          int64
	MaxStorage             int64
	MaxSQLiteMemory        int64
	MaxHTTPRows            int
	MaxConnections         int
	// StatementRate is in statements a second; 0 means no limit.
	StatementRate    int
	MaxHTTPSessions  int
	MaxSideDatabases int
	MaxSnapshots     int
	// MaxHistory is in statements; 0 turns history off.
	MaxHistory int
	// The rest are for Python.
	MaxCodeMemory   int64
	MaxCodeOutput   int64
	MaxCodeSessions int
	CodeIdleTimeout time.Duration
}

// An Engine is what configuration needs to know of one engine.
type Engine struct {
	Rules validator.Table
	// Schemes are those of its upstream URLs.
	Schemes []string
	// Port is its listener's default port, or 0 if it has no listener.
	Port int
}

// Profile returns the named profile. A sandbox whose profile has been taken out
// of the configuration falls back to the default one.
func (c *Config) Profile(name string) *Profile {
	if p, ok := c.Profiles[name]; ok {
		return p
	}
	return c.Profiles[validator.Default]
}
