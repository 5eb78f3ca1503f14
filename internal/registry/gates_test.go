package registry_test

import (
	"context"
	"fmt"
	"time"

	"github.com/sqlgate/sqlgate/internal/registry"
)

func gates(b bench) {
	for _, id := range []string{"alive", "silent", "leaving"} {
		b.must(b.r.Beat(b.Context(), id))
	}
	_, err := b.raw.Exec("UPDATE gates SET seen_at = seen_at - 7200000 WHERE id <> 'leaving'")
	b.must(err)
	b.must(b.r.Beat(b.Context(), "alive"))
	b.must(b.r.Leave(b.Context(), "leaving"))
	b.must(b.other.Bury(b.Context(), time.Hour))
	alive, err := b.r.Gates(b.Context())
	b.must(err)
	equal(b, "gates", fmt.Sprint(alive), "[alive]")
}

func notices(b bench) {
	ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
	defer cancel()
	sent := registry.Notice{From: "a", Evict: "id", Reason: "It's “gone”."}
	var received registry.Notice
	err := b.r.Listen(ctx, func() { b.must(b.other.Notify(ctx, sent)) }, func(n registry.Notice) {
		received = n
		cancel()
	})
	b.fails(err, context.Canceled)
	equal(b, "notice", received, sent)
}
