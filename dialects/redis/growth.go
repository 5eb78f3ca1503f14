package redis

import (
	"context"
	"fmt"

	"github.com/sqlgate/sqlgate/internal/redistext"
	"github.com/sqlgate/sqlgate/proxy"
)

// The server can grow far faster than it is measured, and runs a whole batch or
// transaction before it turns to another client. So each command is charged an
// estimate before it is sent, and costly ones go a few at a time.
const (
	// argumentOverhead is about what the server spends on a key or member, besides its bytes.
	argumentOverhead = 32
	// maxLoad is how much padding may be on its way at once. A heavy command weighs a quarter of it.
	maxLoad   = 1 << 20
	heavyLoad = maxLoad / 4
	// maxSourceWords covers the keys of any command that the validator lets copy.
	maxSourceWords = 1100

	maxQueued      = 100_000
	maxQueuedHeavy = 100
)

// A transaction is the account of what has been queued since MULTI.
type transaction struct {
	commands, heavy, copies int64
	bytes, load             int64
	grows                   bool
}

// account charges an allowed command of that size, and refuses it if it is one too many.
func (r *requests) account(ctx context.Context, c redistext.Command, name []byte, size int) (*proxy.Denial, error) {
	effect := c.Effect(name)
	estimate := int64(size+argumentOverhead*len(c)) + effect.Reach
	if r.transaction != nil {
		switch string(name) {
		case "EXEC":
			return r.accountExec(ctx)
		case "DISCARD", "QUIT":
			return nil, nil
		}
		return r.accountQueued(effect, estimate), nil
	}
	if effect.Copies || r.load >= maxLoad {
		if err := r.drain(); err != nil {
			return nil, err
		}
	}
	r.load += load(effect)
	if effect.Copies {
		sources, err := r.server.sizeOf(ctx, r.Sandbox.Database, c[1:min(len(c), maxSourceWords)])
		if err != nil {
			return r.Unavailable(err), nil
		}
		estimate += sources
	}
	if !effect.Grows {
		return nil, nil
	}
	return r.Grow(estimate), nil
}

func load(effect redistext.Effect) int64 {
	if effect.Heavy {
		return heavyLoad
	}
	return effect.Reach
}

func (r *requests) accountQueued(effect redistext.Effect, estimate int64) *proxy.Denial {
	t := r.transaction
	t.commands++
	t.bytes += estimate
	t.load += load(effect)
	t.grows = t.grows || effect.Grows
	if effect.Heavy {
		t.heavy++
	}
	if effect.Copies {
		t.copies++
	}
	switch {
	case t.commands > maxQueued:
		return r.oversized("transaction_size", fmt.Sprintf("has more than the limit of %d commands", maxQueued))
	case t.heavy > maxQueuedHeavy:
		return r.oversized("transaction_size", fmt.Sprintf("has more than the limit of %d commands that search, sort or combine keys", maxQueuedHeavy))
	case t.bytes > r.Limits().MaxStorage:
		return r.outgrowsStorage()
	}
	return nil
}

// accountExec takes each copy to be of the whole sandbox, as the transaction can
// rename and fill its sources before it copies them.
func (r *requests) accountExec(ctx context.Context) (*proxy.Denial, error) {
	t := r.transaction
	if t.copies > 0 || r.load >= maxLoad {
		if err := r.drain(); err != nil {
			return nil, err
		}
	}
	r.load += t.load
	estimate := t.bytes
	if t.copies > 0 {
		size, err := r.server.size(ctx, r.Sandbox.Database)
		if err != nil {
			return r.Unavailable(err), nil
		}
		// As outside a transaction, one command may take the sandbox past its limit.
		each := size + t.bytes
		if (t.copies-1)*each > r.Limits().MaxStorage {
			return r.outgrowsStorage(), nil
		}
		estimate += t.copies * each
	}
	if !t.grows {
		return nil, nil
	}
	return r.Grow(estimate), nil
}

func (r *requests) outgrowsStorage() *proxy.Denial {
	return r.oversized("max_storage", "could add more than the sandbox's storage limit")
}

func (r *requests) oversized(limit, how string) *proxy.Denial {
	return r.Exceeded(proxy.TooLarge, limit, "The transaction "+how, "Split it into smaller ones.")
}
