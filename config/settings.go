package config

import (
	"slices"
	"strings"
)

// A Setting is one key of the config file, which is also a flag and a variable.
type Setting struct {
	Key     string
	Default string
	Help    string
	// Switch is set for a flag that needs no value.
	Switch bool
	// PerProfile is set for a limit that a profile can override.
	PerProfile bool

	set setter
}

// Flag returns the setting's name as a flag, without dashes in front.
func (s Setting) Flag() string { return strings.ReplaceAll(s.Key, "_", "-") }

// Variable returns the setting's name in the environment.
func (s Setting) Variable() string { return "SQLGATE_" + strings.ToUpper(s.Key) }

// Settings lists every setting.
func Settings() []Setting { return new(loader).settings() }

func (l *loader) settings() []Setting {
	c := &l.config
	return slices.Concat([]Setting{
		{Key: "data_dir", set: one(&c.DataDir, filePath), Help: "Where the registry, master key, audit log and private servers are kept. Default: `sqlgate` under `$XDG_DATA_HOME` or `~/.local/share`."},
		{Key: "engines", set: list(&c.Engines, l.engineName), Help: "The engines to serve. Default: all, or with any `upstream` those that have one, and SQLite."},
		{Key: "upstream", set: l.setUpstreams, Help: "Admin URLs of your own servers; the scheme names the engine. End one with `#name` to keep its sandboxes if its address changes."},
		{Key: "drain", set: list(&c.Drain, asIs), Help: "Upstreams, by name or `host:port`, that get no new sandboxes."},
		{Key: "registry", set: one(&c.Registry, registryURL), Help: "A `postgres://` URL for a registry that several gates share. Default: a file in the data directory."},
		{Key: "demo", Default: "true", Switch: true, set: one(&c.Demo, boolean), Help: "Keep a demo sandbox per engine in the course demo, with a sample assignment, and print how to connect at each start."},

		{Key: "host", Default: "127.0.0.1", set: one(&c.Host, hostName), Help: "The address to listen on."},
		{Key: "ports", set: l.ports(&c.Ports), Help: "Ports by engine or `http`, such as `postgres=5432,http=8080`. Default: 15432, 13306, 16379, 17017 and 18080."},
		{Key: "free_ports", Default: "false", Switch: true, set: one(&l.freePorts, boolean), Help: "Let the system choose every port that `ports` does not name."},
		{Key: "advertise_host", set: one(&c.AdvertiseHost, hostName), Help: "The host in DSNs. Default: `host`, or the machine's name if that is every address."},
		{Key: "advertise_ports", set: l.ports(&c.AdvertisePorts), Help: "The ports in DSNs, where they are not those listened on."},
		{Key: "advertise_url", set: one(&c.AdvertiseURL, webURL), Help: "The address of the HTTP listener in playground links."},
		{Key: "trusted_proxies", set: list(&c.TrustedProxies, prefix), Help: "Addresses or networks whose connections start with a PROXY protocol header."},
		{Key: "cors_origins", set: list(&c.CORSOrigins, webOrigin), Help: "Origins whose pages may call the API, or `\"*\"`."},
		{Key: "tls_cert", set: one(&l.certFile, filePath), Help: "A PEM certificate chain. With `tls_key`, it turns TLS on for every listener."},
		{Key: "tls_key", set: one(&l.keyFile, filePath), Help: "The certificate's PEM key."},
		{Key: "tls_required", Default: "false", Switch: true, set: one(&c.TLSRequired, boolean), Help: "Refuse clients that do not use TLS."},
		{Key: "allow_plaintext", Default: "false", Switch: true, set: one(&l.allowPlaintext, boolean), Help: "Listen beyond loopback although TLS is not required."},

		{Key: "login_timeout", Default: "10s", set: one(&c.LoginTimeout, ParseDuration), Help: "The time to log in."},
		{Key: "drain_timeout", Default: "15s", set: one(&c.DrainTimeout, ParseDuration), Help: "How long a stopping gate waits for open statements and transactions."},
		{Key: "max_clients", Default: "4000", set: one(&c.MaxClients, atLeast(1)), Help: "Logged-in connections per gate. One more is told that the gate is busy."},
		{Key: "max_heavy_memory", Default: "1GiB", set: one(&c.MaxHeavyMemory, size), Help: "Memory for all the long statements that a gate runs on one upstream. Past it, the heaviest are stopped."},
		{Key: "max_sqlite_held", Default: "256MB", set: one(&c.MaxSQLiteHeld, size), Help: "The gate's memory for all SQLite connections that wait, or that keep a transaction or temporary tables. Past it, the largest are ended."},
		{Key: "max_code_processes", Default: "64", set: one(&c.MaxCodeProcesses, atLeast(2)), Help: "Processes that run Python, on each gate. Each session has one. Sessions may take three quarters of them, and one sandbox half."},
		{Key: "max_code_total_memory", Default: "1GiB", set: one(&c.MaxCodeTotalMemory, size), Help: "Memory for all of a gate's Python processes, on Linux. Past it, the largest are ended."},
		{Key: "max_sandboxes", Default: "10000", set: one(&c.MaxSandboxes, atLeast(1)), Help: "Databases per upstream, counting templates, snapshots and the warm pool."},
		{Key: "pool_size", Default: "4", set: one(&c.PoolSize, atLeast(0)), Help: "Ready copies kept of each dataset on each upstream."},
		{Key: "max_upload", Default: "256MB", set: one(&c.MaxUpload, size), Help: "The size of one dataset's files, both as they are sent and once they are unpacked."},
		{Key: "max_download", Default: "1GB", set: one(&c.MaxDownload, size), Help: "The size of one sandbox's download."},
		{Key: "frozen_life", Default: "180d", set: one(&c.FrozenLife, ParseDuration), Help: "How long a frozen sandbox is kept before it is deleted. A change applies to those already frozen."},
		{Key: "max_workspace", Default: "1MB", set: one(&c.MaxWorkspace, size), Help: "The size of one sandbox's saved scripts."},
		{Key: "audit_file", set: one(&c.AuditFile, filePath), Help: "The audit log. Default: `audit.jsonl` in the data directory."},
		{Key: "audit_max_size", Default: "100MB", set: one(&c.AuditMaxSize, size), Help: "The size at which the audit log is rotated."},
		{Key: "audit_keep", Default: "10", set: one(&c.AuditKeep, atLeast(1)), Help: "How many rotated audit logs are kept."},
	}, l.limits.settings())
}

func (l *Limits) settings() []Setting {
	settings := []Setting{
		{Key: "statement_timeout", Default: "10s", set: one(&l.StatementTimeout, ParseDuration), Help: "The running time of one statement, or of one run of Python."},
		{Key: "idle_transaction_timeout", Default: "5m", set: one(&l.IdleTransactionTimeout, ParseDuration), Help: "Idle time inside a transaction."},
		{Key: "idle_timeout", Default: "1h", set: one(&l.IdleTimeout, ParseDuration), Help: "Idle time of a connection or an HTTP session."},
		{Key: "max_statement", Default: "4MiB", set: one(&l.MaxStatement, size), Help: "The size of a statement's text."},
		{Key: "max_result", Default: "256MB", set: one(&l.MaxResult, size), Help: "The size of one result on the wire."},
		{Key: "max_http_rows", Default: "1000", set: one(&l.MaxHTTPRows, atLeast(1)), Help: "Rows in one statement's HTTP result, which is then marked `truncated`."},
		{Key: "max_http_result", Default: "1MB", set: one(&l.MaxHTTPResult, size), Help: "Bytes in one statement's HTTP result, which is then marked `truncated`."},
		{Key: "max_storage", Default: "100MB", set: one(&l.MaxStorage, size), Help: "Storage per sandbox, on top of its dataset."},
		{Key: "max_sqlite_memory", Default: "32MB", set: one(&l.MaxSQLiteMemory, size), Help: "Memory per SQLite sandbox, for its changes and its running statement. The dataset takes none of it."},
		{Key: "max_connections", Default: "20", set: one(&l.MaxConnections, atLeast(1)), Help: "Wire connections per sandbox, on each gate."},
		{Key: "max_http_sessions", Default: "8", set: one(&l.MaxHTTPSessions, atLeast(1)), Help: "Lasting HTTP sessions per sandbox, on each gate. Its tutors together may have as many again."},
		{Key: "max_side_databases", Default: "4", set: one(&l.MaxSideDatabases, atLeast(0)), Help: "Side databases per sandbox, under a profile that allows `CREATE DATABASE`."},
		{Key: "max_snapshots", Default: "3", set: one(&l.MaxSnapshots, atLeast(0)), Help: "Snapshots per sandbox, besides `undo`."},
		{Key: "max_history", Default: "500", set: one(&l.MaxHistory, atLeast(0)), Help: "Statements kept in the history of each sandbox that is in a course; 0 turns history off."},
		{Key: "max_code_memory", Default: "128MB", set: one(&l.MaxCodeMemory, size), Help: "Memory for one run of Python, with its session's variables."},
		{Key: "max_code_output", Default: "64KiB", set: one(&l.MaxCodeOutput, size), Help: "What one run of Python may print. The rest is cut, and the answer is marked `truncated`."},
		{Key: "max_code_sessions", Default: "4", set: one(&l.MaxCodeSessions, atLeast(0)), Help: "Python sessions per sandbox for its own token, on each gate. All other tokens together may have as many again."},
		{Key: "code_idle_timeout", Default: "15m", set: one(&l.CodeIdleTimeout, ParseDuration), Help: "Idle time of a Python session."},
		{Key: "statement_rate", Default: "0", set: one(&l.StatementRate, atLeast(0)), Help: "Statements a second per sandbox, on each gate; 0 means no limit."},
		{Key: "sandbox_life", Default: "30d", set: one(&l.SandboxLife, ParseDuration), Help: "How long a sandbox without a `ttl` is kept after its last use."},
	}
	for i := range settings {
		settings[i].PerProfile = true
	}
	return settings
}
