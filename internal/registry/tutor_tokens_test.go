package registry_test

import (
	"math"

	"github.com/sqlgate/sqlgate/internal/registry"
)

func tutorTokens(b bench) {
	ctx, sb, neighbour := b.Context(), b.sandbox("s", registry.Sandbox{}), b.sandbox("neighbour", registry.Sandbox{})
	token := registry.TutorToken{ID: "a", Sandbox: sb.ID, Name: "helper", ReadOnly: true, CreatedBy: "admin", CreatedAt: 1 << 40}
	b.must(b.r.AddTutorToken(ctx, token, 1))
	b.must(b.r.AddTutorToken(ctx, registry.TutorToken{ID: "b", Sandbox: neighbour.ID}, 1))
	b.fails(b.r.AddTutorToken(ctx, registry.TutorToken{ID: "c", Sandbox: sb.ID}, 1), registry.ErrNotFound)
	b.fails(b.r.DeleteTutorToken(ctx, neighbour.ID, "a"), registry.ErrNotFound)
	stored, err := b.other.TutorToken(ctx, "a")
	b.must(err)
	equal(b, "token", stored, token)

	b.must(b.r.Rotate(ctx, sb.ID))
	_, err = b.other.TutorToken(ctx, "a")
	b.fails(err, registry.ErrNotFound)
	theirs, err := b.other.TutorTokens(ctx, neighbour.ID)
	b.must(err)
	equal(b, "the neighbour's tokens", len(theirs), 1)
	b.must(b.r.DeleteSandbox(ctx, neighbour, math.MaxInt64))
	_, err = b.other.TutorToken(ctx, "b")
	b.fails(err, registry.ErrNotFound)
}
