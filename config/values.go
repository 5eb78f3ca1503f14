package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A setter stores a setting, given its one value or its list of them.
type setter func(values []string) error

func one[T any](to *T, parse func(string) (T, error)) setter {
	return func(values []string) (err error) {
		if len(values) != 1 {
			return fmt.Errorf("want one value, got %d", len(values))
		}
		*to, err = parse(strings.TrimSpace(values[0]))
		return err
	}
}

// list takes several values, each of which may itself be a list with commas.
func list[T any](to *[]T, parse func(string) (T, error)) setter {
	return func(values []string) error {
		*to = nil
		for _, item := range strings.Fields(strings.ReplaceAll(strings.Join(values, " "), ",", " ")) {
			v, err := parse(item)
			if err != nil {
				return err
			}
			*to = append(*to, v)
		}
		return nil
	}
}

func asIs(s string) (string, error) { return s, nil }

// filePath refuses what a shell would have expanded, which would make a directory named "~".
func filePath(s string) (string, error) {
	if strings.HasPrefix(s, "~") {
		return "", fmt.Errorf(`%q starts with "~", which only a shell expands; give the whole path`, s)
	}
	return s, nil
}

func hostName(s string) (string, error) {
	if _, err := netip.ParseAddr(s); err != nil && strings.ContainsAny(s, ":/[ ") {
		return "", fmt.Errorf("%q is not a host's name or address alone, without a scheme, brackets or a port", s)
	}
	return s, nil
}

func lowerCase(s string) (string, error) { return strings.ToLower(s), nil }

func boolean(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is not true or false", s)
}

func atLeast(least int) func(string) (int, error) {
	return func(s string) (int, error) {
		n, err := strconv.ParseInt(s, 10, 32)
		if err != nil || int(n) < least {
			return 0, fmt.Errorf("%q is not a whole number of at least %d", s, least)
		}
		return int(n), nil
	}
}

func size(s string) (int64, error) {
	n, err := humanize.ParseBytes(s)
	// humanize drops commas, and would read "1,5MB" as 15 MB.
	if err != nil || n == 0 || n > math.MaxInt64/4 || strings.Contains(s, ",") {
		return 0, fmt.Errorf("%q is not a size such as 100MB or 4MiB", s)
	}
	return int64(n), nil
}

// ParseDuration reads a positive duration as Go writes it ("1h30m"), or in days ("30d").
func ParseDuration(s string) (time.Duration, error) {
	const longest = 100 * 365 * 24 * time.Hour
	spelled, unit := strings.ToLower(strings.ReplaceAll(s, " ", "")), int64(1)
	if days, ok := strings.CutSuffix(spelled, "d"); ok && strings.Trim(days, "0123456789.") == "" {
		spelled, unit = days+"h", 24
	}
	d, err := time.ParseDuration(spelled)
	if err != nil || d <= 0 || d > longest/time.Duration(unit) {
		return 0, fmt.Errorf("%q is not a duration such as 10s, 5m, 1h or 30d", s)
	}
	return d * time.Duration(unit), nil
}

func prefix(s string) (netip.Prefix, error) {
	if addr, err := netip.ParseAddr(s); err == nil {
		return addr.Prefix(addr.BitLen())
	}
	p, err := netip.ParsePrefix(s)
	if err != nil {
		return p, fmt.Errorf("%q is not an address or a network such as 192.0.2.0/24", s)
	}
	return p, nil
}

func webURL(s string) (string, error) {
	if u, err := url.Parse(s); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return "", fmt.Errorf("%q is not an http:// or https:// URL", s)
	}
	return strings.TrimSuffix(s, "/"), nil
}

// webOrigin returns an origin as a browser sends it, since the two are compared as text.
func webOrigin(s string) (string, error) {
	origin := strings.ToLower(strings.TrimSuffix(s, "/"))
	if u, err := url.Parse(origin); origin != "*" && (err != nil || u.Scheme+"://"+u.Host != origin || strings.Contains(origin, "*")) {
		return "", fmt.Errorf(`%q is not an origin such as https://learn.example.edu, or "*"`, s)
	}
	return origin, nil
}

// parseLogin drops url.Parse's error, which would repeat the password. After digits, a
// "#" or "/" in a password makes a valid URL, with the rest of it in a part that is printed.
func parseLogin(s string) (*url.URL, error) {
	u, err := url.Parse(s)
	if err != nil || strings.Contains(u.Fragment, "@") || u.User == nil && strings.Contains(u.Path, "@") {
		return nil, errors.New("not a URL; special characters in a password must be percent-encoded")
	}
	return u, nil
}

func registryURL(s string) (string, error) {
	u, err := parseLogin(s)
	if err != nil {
		return "", err
	}
	if s != "" && u.Scheme != "postgres" && u.Scheme != "postgresql" {
		return "", errors.New("want a postgres:// URL")
	}
	return s, nil
}

func (l *loader) engineNames() []string {
	var names []string
	for _, e := range l.engines {
		names = append(names, e.Rules.Engine)
	}
	return names
}

func (l *loader) engineName(s string) (string, error) {
	if name := strings.ToLower(s); slices.Contains(l.engineNames(), name) {
		return name, nil
	}
	return "", fmt.Errorf("%q is not an engine; want one of %s", s, strings.Join(l.engineNames(), ", "))
}

func (l *loader) ports(to *map[string]int) setter {
	return func(values []string) error {
		var pairs []string
		if err := list(&pairs, asIs)(values); err != nil {
			return err
		}
		if *to == nil {
			*to = map[string]int{}
		}
		for _, pair := range pairs {
			name, number, _ := strings.Cut(strings.ToLower(pair), "=")
			port, err := strconv.ParseUint(number, 10, 16)
			if err != nil {
				return fmt.Errorf("%q is not a name and a port, such as postgres=5432", pair)
			}
			if _, err := l.engineName(name); err != nil && name != HTTP {
				return fmt.Errorf("%w, or %s", err, HTTP)
			}
			(*to)[name] = int(port)
		}
		return nil
	}
}

// A URL may hold commas, so one separates only where another URL follows.
var betweenURLs = regexp.MustCompile(`,\s*([a-z+]+://)`)

func (l *loader) setUpstreams(values []string) error {
	l.config.Upstreams = nil
	for _, s := range strings.Fields(betweenURLs.ReplaceAllString(strings.Join(values, " "), " $1")) {
		u, err := parseLogin(s)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(l.engines, func(e Engine) bool { return slices.Contains(e.Schemes, u.Scheme) })
		if i < 0 {
			return fmt.Errorf("no engine has URLs that start with %q", u.Scheme+"://")
		}
		up := Upstream{Name: cmp.Or(u.Fragment, u.Host, "local"), Engine: l.engines[i].Rules.Engine, URL: u}
		u.Fragment = ""
		if slices.ContainsFunc(l.config.Upstreams, func(o Upstream) bool { return o.Engine == up.Engine && o.Name == up.Name }) {
			return fmt.Errorf("two %s upstreams are named %q; end each URL with its own #name", up.Engine, up.Name)
		}
		l.config.Upstreams = append(l.config.Upstreams, up)
	}
	return nil
}
