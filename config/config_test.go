package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/sqlgate/sqlgate/validator"
)

func testEngines() []Engine {
	return []Engine{
		{Schemes: []string{"postgres"}, Port: 15432, Rules: validator.Table{Engine: "postgres", Rules: []validator.Rule{
			{ID: "postgres.grant"}, {ID: "postgres.pg_sleep", Level: validator.Optional},
		}}},
		{Schemes: []string{"redis"}, Port: 16379, Rules: validator.Table{Engine: "redis"}},
		{Rules: validator.Table{Engine: "sqlite"}},
	}
}

type variables map[string]string

func load(t *testing.T, text string, env variables, flags map[string][]string) (*Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("gate.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(Sources{File: "gate.yaml", Getenv: func(name string) string { return env[name] }, Flags: flags}, testEngines())
}

func mustLoad(t *testing.T, text string, env variables, flags map[string][]string) *Config {
	t.Helper()
	c, err := load(t, text, env, flags)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestDefaults(t *testing.T) {
	c := mustLoad(t, "# nothing\n", variables{"HOME": "/home/x"}, nil)
	want := Limits{
		StatementTimeout: 10 * time.Second, IdleTransactionTimeout: 5 * time.Minute, IdleTimeout: time.Hour, SandboxLife: 30 * 24 * time.Hour,
		MaxStatement: 4 << 20, MaxResult: 256e6, MaxHTTPResult: 1e6, MaxStorage: 100e6, MaxSQLiteMemory: 32e6, MaxHTTPRows: 1000, MaxConnections: 20, MaxHTTPSessions: 8, MaxSideDatabases: 4, MaxSnapshots: 3, MaxHistory: 500,
		MaxCodeMemory: 128e6, MaxCodeOutput: 64 << 10, MaxCodeSessions: 4, CodeIdleTimeout: 15 * time.Minute,
	}
	if got := c.Profiles["extended"].Limits; got != want {
		t.Errorf("limits: %+v", got)
	}
	got := fmt.Sprint(c.Host, " ", c.Ports, " ", c.Engines, " ", c.LoginTimeout, " ", filepath.ToSlash(c.DataDir))
	if want := "127.0.0.1 map[http:18080 postgres:15432 redis:16379] [postgres redis sqlite] 10s /home/x/.local/share/sqlgate"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestFlagsBeatVariablesBeatTheFileAndProfilesBeatAll(t *testing.T) {
	c := mustLoad(t, "max_connections: 1\nmax_http_rows: 1\nstatement_rate: 1\nports: {redis: 1}\nprofiles:\n  exam:\n    statement_rate: 4\n",
		variables{"SQLGATE_MAX_HTTP_ROWS": "2", "SQLGATE_STATEMENT_RATE": "2"},
		map[string][]string{"statement_rate": {"3"}, "free_ports": {"true"}, "ports": {"http=2"}})
	d, exam := c.Profile("").Limits, c.Profile("exam").Limits
	if got := fmt.Sprint(d.MaxConnections, d.MaxHTTPRows, d.StatementRate, exam.StatementRate, exam.MaxHTTPRows, c.Ports); got != "1 2 3 4 2 map[http:2 postgres:0 redis:1]" {
		t.Errorf("got %s", got)
	}
}

func TestAnUpstreamLimitsTheDefaultEngines(t *testing.T) {
	c := mustLoad(t, "upstream:\n  - postgres://a:b@one:5432/postgres\n  - postgres://a:b@two/postgres#spare\ndrain: [spare]\n", nil, nil)
	if !slices.Equal(c.Engines, []string{"postgres", "sqlite"}) || c.Upstreams[0].Name != "one:5432" || c.Upstreams[1].URL.String() != "postgres://a:b@two/postgres" {
		t.Errorf("got %v and %v", c.Engines, c.Upstreams)
	}
}

func TestACommaSeparatesUpstreamsOnlyBeforeAURL(t *testing.T) {
	c := mustLoad(t, "", variables{"SQLGATE_UPSTREAM": "postgres://a:b,c@one,two/x#pair,redis://a:b@three, redis://four"}, nil)
	if got, want := fmt.Sprint(c.Upstreams), "[{pair postgres postgres://a:b,c@one,two/x} {three redis redis://a:b@three} {four redis redis://four}]"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestOriginsAreSpelledAsBrowsersSendThem(t *testing.T) {
	c := mustLoad(t, `cors_origins: [https://Learn.example.edu/, "http://[::1]:3000", "*"]`, nil, nil)
	if want := []string{"https://learn.example.edu", "http://[::1]:3000", "*"}; !slices.Equal(c.CORSOrigins, want) {
		t.Errorf("got %v", c.CORSOrigins)
	}
}

func TestErrorsNameThePlaceAndTheKey(t *testing.T) {
	for text, want := range map[string]string{
		"demo: false\nmax_storge: 1MB":                          "gate.yaml:2: max_storge: not a setting",
		"\n\nstatement_timeout: 10":                             `gate.yaml:3: statement_timeout: "10" is not a duration`,
		"max_storage: 1,5MB":                                    `gate.yaml:1: max_storage: "1,5MB" is not a size`,
		"max_storage: [1MB, 2MB]":                               "gate.yaml:1: max_storage: want one value",
		"max_storage: 1MB\nMax-Storage: 2MB":                    "gate.yaml:2: Max-Storage: already set on line 1",
		"engines: [oracle]":                                     `gate.yaml:1: engines: "oracle" is not an engine`,
		"ports:\n  postgres: 70000":                             "gate.yaml:1: ports: ",
		"upstream: oracle://a:hunter2@db":                       `gate.yaml:1: upstream: no engine has URLs that start with "oracle://"`,
		"upstream: postgres://a:hunter2%@db":                    "gate.yaml:1: upstream: not a URL",
		"upstream: postgres://a:hunter2@db\n bad: [":            "gate.yaml:",
		"upstream: postgres://a:12#hunter2@db":                  "gate.yaml:1: upstream: not a URL",
		"registry: postgres://a:/hunter2@db":                    "gate.yaml:1: registry: not a URL",
		"drain: [db]":                                           `gate.yaml:1: drain: no upstream is named "db"`,
		"registry: postgres://db\nengines: redis":               "gate.yaml:2: engines: redis needs an upstream",
		"host: 0.0.0.0":                                         "gate.yaml:1: host: listening on",
		"tls_required: true":                                    "gate.yaml:1: tls_required: needs tls_cert",
		"tls_cert: a.pem\ntls_key: b.pem":                       "gate.yaml:1: tls_cert: open a.pem",
		"demo: false\nmax_storage:\u00a05MB":                    "gate.yaml:2: a no-break space",
		"max_storage:\u00a05MB\ndemo: false":                    "gate.yaml:1: a no-break space",
		"max_storage\u00a0: 5MB":                                "gate.yaml:1: a no-break space",
		"ports:\n\u00a0\u00a0http: 80":                          "gate.yaml:2: a no-break space",
		"demo: false\r\nmax_storage:5MB\r\n":                    "gate.yaml:2: want a space after the colon",
		"max_storage:5MB\ndemo: false":                          "gate.yaml:1: want a space after the colon",
		"cors_origins: *":                                       "gate.yaml:1: want quotes around the star",
		"cors_origins: [*]":                                     "gate.yaml:1: want quotes around the star",
		"cors_origins: example.edu":                             `gate.yaml:1: cors_origins: "example.edu" is not an origin`,
		"cors_origins: https://example.edu/course":              "gate.yaml:1: cors_origins: ",
		"data_dir: ~/gate":                                      `gate.yaml:1: data_dir: "~/gate" starts with "~"`,
		"advertise_host: db:5432":                               `gate.yaml:1: advertise_host: "db:5432" is not a host's name`,
		"upstream: postgres://a:x@y#hunter2@db":                 "gate.yaml:1: upstream: not a URL",
		"profiles:\n  Default: {}":                              "gate.yaml:2: profiles.Default: a built-in profile cannot be changed",
		"- a list":                                              "gate.yaml:1: the file: want lines",
		"profiles:\n  default: {}":                              "gate.yaml:2: profiles.default: a built-in profile cannot be changed",
		"profiles:\n  p:\n    allow: [postgres.grant]":          `gate.yaml:3: profiles.p.allow: allow: rule "postgres.grant" cannot be lifted`,
		"profiles:\n  p:\n    deny: [grant]":                    `gate.yaml:3: profiles.p.deny: "grant" is not an engine`,
		"profiles:\n  p:\n    max_result: lots":                 "gate.yaml:3: profiles.p.max_result: ",
		"profiles:\n  p:\n    host: x":                          "gate.yaml:3: profiles.p.host: not a setting",
		"profiles:\n  p:\n    messages: {postgres.nothing: No}": `gate.yaml:3: profiles.p.messages: messages: "postgres.nothing" is not a rule`,
	} {
		_, err := load(t, text, nil, nil)
		if err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	for name, value := range (variables{"SQLGATE_MASTER_KEY": "abcd", "SQLGATE_POOL_SIZE": "-1"}) {
		if _, err := load(t, "", variables{name: value}, nil); err == nil || !strings.HasPrefix(err.Error(), name+": ") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

const sample = `engines: [postgres, sqlite]
max_storage: 5MB
profiles:
  lab:
    allow:
      - postgres.pg_sleep
    messages:
      postgres.grant: >
        Ask in the
        forum.
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := mustLoad(t, sample, nil, nil)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"BOM": "\ufeff" + sample, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "UTF-16": utf16, "marker": "# Title\n---\n\n" + sample + "\n\n",
		"case": strings.NewReplacer("max_storage: 5MB", "Max-Storage: '5 mb'", "[postgres,", "[Postgres,").Replace(sample),
	} {
		if got := mustLoad(t, text, nil, nil); !reflect.DeepEqual(got.Profiles, want.Profiles) || !slices.Equal(got.Engines, want.Engines) {
			t.Errorf("%s gives another configuration", name)
		}
	}
}

func TestDurationsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, days := time.Duration(rapid.Int64Range(1, 1<<58).Draw(t, "d")), rapid.IntRange(1, 36500).Draw(t, "days")
		for text, want := range map[string]time.Duration{d.String(): d, fmt.Sprint(days, "d"): time.Duration(days) * 24 * time.Hour} {
			if got, err := ParseDuration(text); err != nil || got != want {
				t.Fatalf("%s: got %v, %v", text, got, err)
			}
		}
	})
}

func FuzzYAML(f *testing.F) {
	f.Add(sample)
	f.Add("ports: {http: 1}\nupstream: &a [*a]\n? x\n: !!str y")
	f.Fuzz(func(t *testing.T, text string) {
		l := &loader{engines: testEngines(), origins: map[string]string{}}
		if err := l.readYAML("f", []byte(text), l.settings()); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
