package sqlite

import (
	"context"
	"sync"
)

// turns lets one request at a time use each sandbox, so that one learner never
// has more than one worker.
type turns struct {
	// taken maps a database's name to a channel that is closed when the turn is over.
	taken sync.Map
}

func (t *turns) await(ctx context.Context, name string) (release func(), err error) {
	mine := make(chan struct{})
	for {
		other, busy := t.taken.LoadOrStore(name, mine)
		if !busy {
			return func() {
				t.taken.Delete(name)
				close(mine)
			}, nil
		}
		over, _ := other.(chan struct{})
		select {
		case <-over:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
