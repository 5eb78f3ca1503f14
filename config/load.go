package config

import (
	"cmp"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
)

const (
	defaultHTTPPort = 18080
	masterKeySize   = 32
)

// Sources are the places that settings come from.
type Sources struct {
	// File is a YAML file. If empty, SQLGATE_CONFIG names it, or there is none.
	File string
	// Getenv looks up a variable, like os.Getenv.
	Getenv func(string) string
	// Flags holds the values given for each flag, by Setting.Key.
	Flags map[string][]string
}

type loader struct {
	engines []Engine
	config  Config
	limits  Limits
	drafts  []*draft
	// origins says where each setting was last set, for errors that involve several.
	origins map[string]string

	freePorts, allowPlaintext bool
	certFile, keyFile         string
}

// Load reads and validates the configuration. An error names the file and line,
// variable or flag at fault, and the key.
func Load(src Sources, engines []Engine) (*Config, error) {
	l := &loader{engines: engines, origins: map[string]string{}}
	settings := l.settings()
	for _, s := range settings {
		if s.Default != "" {
			if err := l.apply(s, s.Key, []string{s.Default}); err != nil {
				return nil, err
			}
		}
	}
	if file := cmp.Or(src.File, src.Getenv("SQLGATE_CONFIG")); file != "" {
		if err := l.readFile(file, settings); err != nil {
			return nil, err
		}
	}
	for _, s := range settings {
		if value := src.Getenv(s.Variable()); value != "" {
			if err := l.apply(s, s.Variable(), []string{value}); err != nil {
				return nil, err
			}
		}
		if values := src.Flags[s.Key]; len(values) > 0 {
			if err := l.apply(s, "--"+s.Flag(), values); err != nil {
				return nil, err
			}
		}
	}
	if err := errors.Join(l.finishStorage(src.Getenv), l.finishEngines(), l.finishTLS(), l.finishProfiles()); err != nil {
		return nil, err
	}
	return &l.config, nil
}

func (l *loader) apply(s Setting, origin string, values []string) error {
	l.origins[s.Key] = origin
	if err := s.set(values); err != nil {
		return fmt.Errorf("%s: %w", origin, err)
	}
	return nil
}

// DefaultDataDir returns the data directory that is used when none is set.
func DefaultDataDir(getenv func(string) string) string {
	return filepath.Join(cmp.Or(getenv("XDG_DATA_HOME"), filepath.Join(getenv("HOME"), ".local", "share")), "sqlgate")
}

func (l *loader) finishStorage(getenv func(string) string) (err error) {
	c := &l.config
	if c.DataDir, err = filepath.Abs(cmp.Or(c.DataDir, DefaultDataDir(getenv))); err != nil {
		return fmt.Errorf("data_dir: %w", err)
	}
	c.AuditFile = cmp.Or(c.AuditFile, filepath.Join(c.DataDir, "audit.jsonl"))
	if key := strings.TrimSpace(getenv("SQLGATE_MASTER_KEY")); key != "" {
		if c.MasterKey, err = hex.DecodeString(key); err != nil || len(c.MasterKey) != masterKeySize {
			return errors.New("SQLGATE_MASTER_KEY: want 64 hex digits, as from `openssl rand -hex 32`")
		}
	}
	return nil
}

func (l *loader) finishEngines() error {
	c := &l.config
	all := len(c.Engines) == 0
	ports := map[string]int{HTTP: defaultHTTPPort}
	for _, e := range l.engines {
		name := e.Rules.Engine
		if e.Port != 0 {
			ports[name] = e.Port
		}
		hasServer := len(e.Schemes) == 0 || slices.ContainsFunc(c.Upstreams, func(u Upstream) bool { return u.Engine == name })
		if all && (hasServer || (len(c.Upstreams) == 0 && c.Registry == "")) {
			c.Engines = append(c.Engines, name)
		}
		if !hasServer && c.Registry != "" && slices.Contains(c.Engines, name) {
			return fmt.Errorf("%s: %s needs an upstream, as other gates on the registry could not reach a private server", l.origins["engines"], name)
		}
	}
	for name := range ports {
		if port, set := c.Ports[name]; set || l.freePorts {
			ports[name] = port
		}
	}
	c.Ports = ports
	for _, name := range c.Drain {
		if !slices.ContainsFunc(c.Upstreams, func(u Upstream) bool { return u.Name == name }) {
			return fmt.Errorf("%s: no upstream is named %q", l.origins["drain"], name)
		}
	}
	return nil
}

func (l *loader) finishTLS() error {
	c := &l.config
	if l.certFile != "" || l.keyFile != "" {
		origin := cmp.Or(l.origins["tls_cert"], l.origins["tls_key"])
		if l.certFile == "" || l.keyFile == "" {
			return fmt.Errorf("%s: TLS needs both tls_cert and tls_key", origin)
		}
		certificate, err := tls.LoadX509KeyPair(l.certFile, l.keyFile)
		if err != nil {
			return fmt.Errorf("%s: %w", origin, err)
		}
		c.Certificate = &certificate
	}
	if c.TLSRequired && c.Certificate == nil {
		return fmt.Errorf("%s: needs tls_cert and tls_key", l.origins["tls_required"])
	}
	addr, _ := netip.ParseAddr(c.Host) // A name gives the zero address, which is not loopback.
	if !addr.IsLoopback() && c.Host != "localhost" && !c.TLSRequired && !l.allowPlaintext {
		return fmt.Errorf("%s: listening on %q would let passwords cross the network in the clear; set tls_required, or allow_plaintext", l.origins["host"], c.Host)
	}
	return nil
}
