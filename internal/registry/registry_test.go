package registry_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/internal/testkit/site"
)

const racers = 24

// A store is an empty place for a registry.
type store struct {
	open func() (*registry.Registry, error)
	// raw goes around the package.
	raw site.Registry
	// dir holds a file, and url names a shared one.
	dir, url string
}

// A bench is an open registry. other is a second gate's, where the back end allows one.
type bench struct {
	*testing.T
	store
	r, other *registry.Registry
}

func TestRegistry(t *testing.T) {
	server := site.StartServers(t, "postgres")[0]
	backEnds := map[string]func(*testing.T) store{
		"file": func(t *testing.T) store {
			dir := t.TempDir()
			open := func() (*registry.Registry, error) {
				return registry.OpenFile(t.Context(), filepath.Join(dir, "registry.db"))
			}
			return store{open: open, raw: site.FileRegistry(t, dir), dir: dir}
		},
		"postgres": func(t *testing.T) store {
			db := server.NewDatabase(t)
			open := func() (*registry.Registry, error) { return registry.OpenShared(t.Context(), db.Admin.String()) }
			return store{open: open, raw: site.SharedRegistry(t, db), url: db.Admin.String()}
		},
	}
	cases := map[string]func(bench){
		"numbers are unique and reused":               numbers,
		"a spare goes to one taker":                   spares,
		"trash gives way before a spare":              unwanted,
		"only the holder changes a database":          holds,
		"a learner gets one sandbox":                  sameLearner,
		"a delete outlasts a reset":                   deleteDuringReset,
		"use puts off expiry":                         expiry,
		"lists are paged":                             paging,
		"a dataset in use stays":                      datasetInUse,
		"a template being copied stays":               discard,
		"archives come back whole":                    archives,
		"an image has one successor":                  images,
		"a base lasts while it is needed":             bases,
		"a dataset's size lasts with its copies":      datasetSizes,
		"a workspace keeps to its quota":              quota,
		"side databases are bounded and owned":        sides,
		"a frozen image stays as it is":               frozenImage,
		"attempts and holds of submissions are exact": submissions,
		"a stored course opens whole":                 storedCourse,
		"tutor tokens end with their sandbox's":       tutorTokens,
		"the first fact stands":                       facts,
		"silent gates are buried":                     gates,
		"a newer schema is refused, and untouched":    newerSchema,
	}
	for backEnd, newStore := range backEnds {
		for name, run := range cases {
			t.Run(backEnd+"/"+name, func(t *testing.T) { run(newBench(t, newStore(t))) })
		}
		t.Run(backEnd+"/version 1 opens whole", func(t *testing.T) { version1(t, newStore(t)) })
		t.Run(backEnd+"/version 1's replaced dataset", func(t *testing.T) { replacedInVersion1(t, newStore(t)) })
		t.Run(backEnd+"/version 1's reset is finished", func(t *testing.T) { cutOffReset(t, newStore(t)) })
	}
	t.Run("postgres/notices reach a listener", func(t *testing.T) { notices(newBench(t, backEnds["postgres"](t))) })
	t.Run("postgres/an outage is told from a fault", func(t *testing.T) { outage(t, server.NewDatabase(t)) })
	t.Run("postgres/gates can start together", func(t *testing.T) {
		b := bench{T: t, store: backEnds["postgres"](t)}
		won := b.race(nil, func(int, *registry.Registry) error {
			r, err := b.open()
			if err != nil {
				return err
			}
			return r.Close()
		})
		equal(b, "gates started", won, racers)
	})
}

func newBench(t *testing.T, s store) bench {
	open := func() *registry.Registry {
		r, err := s.open()
		site.Must(t, err)
		t.Cleanup(func() { r.Close() })
		return r
	}
	b := bench{T: t, store: s, r: open()}
	b.other = b.r
	if b.r.Shared() {
		b.other = open()
	}
	return b
}

// race runs f at once from both gates, and counts the successes. The rest must fail with lost.
func (b bench) race(lost error, f func(i int, r *registry.Registry) error) (won int) {
	b.Helper()
	failures, start := make([]error, racers), make(chan struct{})
	var running sync.WaitGroup
	for i := range racers {
		running.Go(func() {
			<-start
			failures[i] = f(i, []*registry.Registry{b.r, b.other}[i%2])
		})
	}
	close(start)
	running.Wait()
	for _, err := range failures {
		if err == nil {
			won++
		} else {
			b.fails(err, lost)
		}
	}
	return won
}

func (b bench) must(err error) {
	b.Helper()
	site.Must(b, err)
}

func (b bench) fails(err, want error) {
	b.Helper()
	if !errors.Is(err, want) {
		b.Fatalf("got the error %v, want %v", err, want)
	}
}

func equal[T comparable](b bench, what string, got, want T) {
	b.Helper()
	if got != want {
		b.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func work(name, version string) registry.Database {
	return registry.Database{Name: name, Engine: "redis", Upstream: "u", Role: registry.RoleWork, Version: version, Holder: "gate/" + name}
}

// held records a database that a step is making.
func (b bench) held(name, version string) registry.Database {
	b.Helper()
	d := work(name, version)
	b.must(b.r.AddDatabase(b.Context(), &d, 1000))
	return d
}

// atRest records a finished database.
func (b bench) atRest(name, version string, role registry.Role) registry.Database {
	b.Helper()
	d := b.held(name, version)
	d.Role = role
	b.must(b.r.Release(b.Context(), d))
	d.Holder = ""
	return d
}

// sandbox records a sandbox whose id, learner and database all have the name.
func (b bench) sandbox(name string, s registry.Sandbox) registry.Sandbox {
	b.Helper()
	s.ID, s.Learner, s.Database = name, name, b.held(name, "")
	b.must(b.r.AddSandbox(b.Context(), s))
	s, err := b.r.Sandbox(b.Context(), name)
	b.must(err)
	return s
}

func (b bench) role(name string) registry.Role {
	b.Helper()
	d, err := b.r.Database(b.Context(), name)
	b.must(err)
	return d.Role
}

func facts(b bench) {
	values := make([]string, racers)
	b.race(nil, func(i int, r *registry.Registry) (err error) {
		values[i], err = r.Fact(b.Context(), "key", fmt.Sprint(i))
		return err
	})
	for _, value := range values {
		equal(b, "the fact", value, values[0])
	}
}

func newerSchema(b bench) {
	b.held("kept", "")
	_, err := b.raw.Exec("INSERT INTO schema_versions SELECT max(version) + 1 FROM schema_versions")
	b.must(err)
	if _, err := b.open(); err == nil || !strings.Contains(err.Error(), "use a newer sqlgate") {
		b.Fatalf("got the error %v", err)
	}
	equal(b, "databases", b.raw.Count(b, "name = 'kept'"), 1)
}
