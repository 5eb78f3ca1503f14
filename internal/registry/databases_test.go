package registry_test

import (
	"fmt"
	"slices"

	"github.com/sqlgate/sqlgate/internal/registry"
)

func numbers(b bench) {
	const capacity = 10
	fill := func(round string) int {
		return b.race(registry.ErrFull, func(i int, r *registry.Registry) error {
			d := work(fmt.Sprint(round, i), "")
			return r.AddDatabase(b.Context(), &d, capacity)
		})
	}
	equal(b, "numbers given", fill("a"), capacity)
	for _, name := range b.raw.Column(b, "SELECT name FROM databases WHERE number IN (1, 5, 10)") {
		b.must(b.r.DeleteDatabase(b.Context(), work(name, "")))
	}
	equal(b, "numbers given again", fill("b"), 3)
	equal(b, "numbers", fmt.Sprint(b.raw.Column(b, "SELECT number FROM databases ORDER BY number")), "[1 2 3 4 5 6 7 8 9 10]")

	elsewhere := work("elsewhere", "")
	elsewhere.Upstream = "another"
	b.must(b.r.AddDatabase(b.Context(), &elsewhere, capacity))
	equal(b, "another upstream's first number", elsewhere.Number, 1)
}

func spares(b bench) {
	const ready = 7
	for i := range ready {
		b.atRest(fmt.Sprint("spare", i), "v1", registry.RoleSpare)
	}
	b.atRest("of another dataset", "v2", registry.RoleSpare)
	unfinished := work("unfinished", "v1")
	unfinished.Role = registry.RoleSpare
	b.must(b.r.AddDatabase(b.Context(), &unfinished, 1000))

	taken := make([]string, racers)
	won := b.race(registry.ErrNotFound, func(i int, r *registry.Registry) error {
		d, err := r.TakeSpare(b.Context(), "redis", "u", "v1", fmt.Sprint("taker", i))
		taken[i] = d.Name
		return err
	})
	equal(b, "takers", won, ready)
	slices.Sort(taken)
	equal(b, "taken", fmt.Sprint(taken[racers-ready:]), "[spare0 spare1 spare2 spare3 spare4 spare5 spare6]")
}

func unwanted(b bench) {
	b.atRest("spare", "v1", registry.RoleSpare)
	b.atRest("trash", "", registry.RoleTrash)
	b.atRest("template", "v1", registry.RoleTemplate)
	b.sandbox("sandbox", registry.Sandbox{})
	for _, want := range []string{"trash", "spare"} {
		d, err := b.r.TakeUnwanted(b.Context(), "redis", "u", "taker")
		b.must(err)
		equal(b, "taken", d.Name, want)
	}
	_, err := b.r.TakeUnwanted(b.Context(), "redis", "u", "taker")
	b.fails(err, registry.ErrNotFound)
}

func holds(b bench) {
	abandoned := b.held("d", "")
	won := b.race(registry.ErrNotFound, func(i int, r *registry.Registry) error {
		d := abandoned
		return r.Hold(b.Context(), &d, fmt.Sprint("janitor", i))
	})
	equal(b, "new holders", won, 1)
	b.fails(b.r.Release(b.Context(), abandoned), registry.ErrNotFound)
	b.fails(b.r.DeleteDatabase(b.Context(), abandoned), registry.ErrNotFound)
	b.fails(b.r.AddSandbox(b.Context(), registry.Sandbox{ID: "s", Database: abandoned}), registry.ErrNotFound)
	_, err := b.r.Sandbox(b.Context(), "s")
	b.fails(err, registry.ErrNotFound)
}

func discard(b bench) {
	template, copying := b.atRest("template", "v1", registry.RoleTemplate), b.held("copy", "v1")
	b.must(b.r.Discard(b.Context(), template))
	equal(b, "during the copy", b.role("template"), registry.RoleTemplate)
	b.must(b.r.DeleteDatabase(b.Context(), copying))
	b.must(b.r.Discard(b.Context(), template))
	equal(b, "after the copy", b.role("template"), registry.RoleTrash)

	spare := b.atRest("spare", "v1", registry.RoleSpare)
	_, err := b.r.TakeSpare(b.Context(), "redis", "u", "v1", "taker")
	b.must(err)
	b.must(b.r.Discard(b.Context(), spare))
	equal(b, "a spare that was taken meanwhile", b.role("spare"), registry.RoleWork)
}
