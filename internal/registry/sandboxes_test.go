package registry_test

import (
	"fmt"
	"math"

	"github.com/sqlgate/sqlgate/internal/registry"
)

func sameLearner(b bench) {
	for i := range racers {
		b.held(fmt.Sprint(i), "")
	}
	won := b.race(registry.ErrExists, func(i int, r *registry.Registry) error {
		return r.AddSandbox(b.Context(), registry.Sandbox{ID: fmt.Sprint(i), Learner: "student-1", Database: work(fmt.Sprint(i), "")})
	})
	equal(b, "sandboxes", won, 1)
	s, err := b.r.SandboxOf(b.Context(), "", "student-1", "redis", "")
	b.must(err)
	equal(b, "the winner's database", s.Database.Role, registry.RoleSandbox)
	unsettled, err := b.r.Unsettled(b.Context(), "redis")
	b.must(err)
	equal(b, "databases left to drop", len(unsettled), racers-1)
}

func deleteDuringReset(b bench) {
	sb := b.sandbox("s", registry.Sandbox{})
	d := sb.Database
	b.must(b.r.Hold(b.Context(), &d, "reset"))
	equal(b, "deletes", b.race(registry.ErrNotFound, func(_ int, r *registry.Registry) error {
		return r.DeleteSandbox(b.Context(), sb, math.MaxInt64)
	}), 1)
	b.must(b.r.Release(b.Context(), d))
	equal(b, "role", b.role("s"), registry.RoleTrash)
	b.fails(b.r.SetGrants(b.Context(), "s", "new"), registry.ErrNotFound)
}

func expiry(b bench) {
	b.sandbox("fixed", registry.Sandbox{ExpiresAt: 100, FixedLife: true})
	used := b.sandbox("used", registry.Sandbox{ExpiresAt: 100})
	for _, id := range []string{"fixed", "used"} {
		b.must(b.r.Touch(b.Context(), id, 90, 500, 5<<30, true))
	}
	expired, err := b.r.Expired(b.Context(), 200, 0)
	b.must(err)
	equal(b, "expired", len(expired), 1)
	equal(b, "expired", expired[0].ID, "fixed")
	// A sweep that saw it before the use must not delete it.
	b.fails(b.r.DeleteSandbox(b.Context(), used, 200), registry.ErrNotFound)
	tallies, err := b.r.Tallies(b.Context(), "redis")
	b.must(err)
	equal(b, "tally", tallies[0], registry.Tally{Upstream: "u", Role: registry.RoleSandbox, Count: 2, Storage: 10 << 30})
}

func paging(b bench) {
	for _, name := range []string{"c", "a", "e", "b", "d"} {
		b.sandbox(name, registry.Sandbox{})
	}
	for filter, want := range map[registry.Filter]string{
		{Limit: 2}:                    "ab",
		{Limit: 2, After: "b"}:        "cd",
		{Limit: 2, After: "d"}:        "e",
		{Limit: 9, Learner: "c"}:      "c",
		{Limit: 9, Engine: "redis"}:   "abcde",
		{Limit: 9, Engine: "sqlite"}:  "",
		{Limit: 9, Dataset: "course"}: "",
	} {
		page, err := b.r.Sandboxes(b.Context(), filter)
		b.must(err)
		ids := ""
		for _, s := range page {
			ids += s.ID
		}
		equal(b, fmt.Sprintf("%+v", filter), ids, want)
	}
}

func quota(b bench) {
	admit := func([]registry.File) error { return nil }
	put := func(sandbox string, maxFiles int, maxBytes int64) int {
		b.sandbox(sandbox, registry.Sandbox{})
		return b.race(registry.ErrQuota, func(i int, r *registry.Registry) error {
			return r.PutFile(b.Context(), sandbox, registry.File{Path: fmt.Sprint(i), Content: []byte("ééééé")}, maxFiles, maxBytes, admit)
		})
	}
	equal(b, "files within the count", put("count", 5, 1000), 5)
	equal(b, "files within the size", put("size", 1000, 30), 3)

	files, err := b.r.Files(b.Context(), "size")
	b.must(err)
	b.must(b.r.PutFile(b.Context(), "size", files[0], 3, 30, admit)) // What it replaces does not count.
	b.must(b.r.DeleteFile(b.Context(), "size", files[0].Path, admit))
	b.must(b.r.PutFile(b.Context(), "size", registry.File{Path: "empty"}, 3, 30, admit))
	b.must(b.r.DeleteSandbox(b.Context(), registry.Sandbox{ID: "size", Database: work("size", "")}, math.MaxInt64))
	equal(b, "files after the delete", len(b.raw.Column(b, "SELECT path FROM files WHERE sandbox = 'size'")), 0)
}

func frozenImage(b bench) {
	d := b.sandbox("s", registry.Sandbox{FrozenAt: 1}).Database
	save := func(after int64) bool {
		saved, err := b.r.SaveImage(b.Context(), "s", registry.Image{Data: []byte("data")}, after)
		b.must(err)
		return saved
	}
	save(0)
	equal(b, "saved while frozen", save(1), false)
	b.must(b.r.Hold(b.Context(), &d, "restore"))
	equal(b, "saved by a restore", save(1), true)
}
