package python

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/run"
	"github.com/sqlgate/sqlgate/proxy"
)

const (
	// spareLife is how long a child without a session waits for its owner's next call.
	spareLife = time.Minute
	// A child without a session that has grown by more than spareGrowth is not worth keeping.
	spareGrowth = 16 << 20
)

// An owner is one token's use of one sandbox. A child never serves a second owner, so that
// nobody can leave a function behind for a caller with other rights, or another name, to run.
type owner struct {
	// password changes when the sandbox's token does.
	sandbox, password string
	// token is empty for the sandbox's own, and for a platform that acts as its learner.
	token string
}

func ownerOf(caller run.Caller) owner {
	return owner{caller.Sandbox.ID, caller.Sandbox.Password, caller.TokenID}
}

// A worker is a place in the pool, with a child that holds one session or none.
type worker struct {
	owner
	session string
	// memoryLimit is fixed when the child starts.
	memoryLimit int64
	// life ends when the worker leaves the pool, which kills the child. Its cause is a *proxy.Denial.
	life context.Context
	end  context.CancelCauseFunc
	// process is nil until the first run has started it.
	process *process

	// The pool's mutex guards the rest. released is nil unless a run has the worker, and is closed when that ends.
	released         chan struct{}
	idle             *time.Timer
	memory           int64
	openedAt, usedAt time.Time
}

func (w *worker) running() bool { return w.released != nil }
func (w *worker) spare() bool   { return w.session == "" && !w.running() }

// A pool bounds a gate's children in number and in memory.
type pool struct {
	config func() *config.Config

	mu      sync.Mutex
	workers []*worker // oldest first
	closed  bool
}

// take returns the owner's worker for a session, or with no session one that is free, and makes it if there is none.
// It needs release. It waits while the session runs other code.
func (p *pool) take(ctx context.Context, o owner, session string, limits *config.Limits) (*worker, *proxy.Denial) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		i := slices.IndexFunc(p.workers, func(w *worker) bool {
			return w.owner == o && w.session == session && (session != "" || w.spare() && w.memoryLimit == limits.MaxCodeMemory)
		})
		if i < 0 {
			return p.add(o, session, limits)
		}
		w := p.workers[i]
		if !w.running() {
			w.idle.Stop()
			w.released = make(chan struct{})
			return w, nil
		}
		released := w.released
		p.mu.Unlock()
		select {
		case <-released:
		case <-ctx.Done():
		}
		p.mu.Lock()
		if ctx.Err() != nil {
			return nil, cancelled()
		}
	}
}

// add lets one sandbox have half of the places, and sessions three quarters. Only a spare is ended to make room.
func (p *pool) add(o owner, session string, limits *config.Limits) (*worker, *proxy.Denial) {
	var sessions, ownSessions, inUse, ownInUse int
	var oldestSpare *worker
	for _, w := range p.workers {
		if w.spare() {
			if oldestSpare == nil || w.usedAt.Before(oldestSpare.usedAt) {
				oldestSpare = w
			}
			continue
		}
		inUse++
		if w.sandbox == o.sandbox {
			ownInUse++
		}
		if w.session != "" {
			sessions++
			// Other tokens cannot use up the learner's own sessions.
			if w.sandbox == o.sandbox && (w.token == "") == (o.token == "") {
				ownSessions++
			}
		}
	}
	places := p.config().MaxCodeProcesses
	switch {
	case p.closed:
		return nil, ended("The gate is shutting down.")
	case session != "" && ownSessions >= limits.MaxCodeSessions:
		return nil, busy("max_code_sessions", fmt.Sprintf("Your sandbox has reached its limit of %d Python sessions", limits.MaxCodeSessions), "End one first, or use one that it has.")
	case ownInUse >= places/2:
		return nil, busy("max_code_processes", "Your sandbox has its whole share of the gate's Python processes", "End a session, or wait until its other code has run.")
	case session != "" && sessions >= places*3/4:
		return nil, busy("max_code_processes", "The gate has no room for another Python session", "Run the code without a session, or try again later.")
	case inUse >= places:
		return nil, busy("max_code_processes", "All of the gate's Python processes are in use", "Try again in a moment.")
	case len(p.workers) >= places:
		p.remove(oldestSpare, ended("It was idle."))
	}
	now := time.Now().UTC()
	w := &worker{owner: o, session: session, memoryLimit: limits.MaxCodeMemory, released: make(chan struct{}), openedAt: now, usedAt: now}
	w.life, w.end = context.WithCancelCause(context.Background())
	p.workers = append(p.workers, w)
	return w, nil
}

// release keeps a worker that is still alive for its owner's next call.
func (p *pool) release(w *worker, limits *config.Limits) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w.life.Err() == nil && w.session == "" && w.memory > w.process.baseline+spareGrowth {
		p.remove(w, ended("It had grown."))
	}
	close(w.released)
	usedAt, patience := time.Now().UTC(), limits.CodeIdleTimeout
	w.released, w.usedAt = nil, usedAt
	if w.life.Err() != nil {
		w.closePipes()
		return
	}
	if w.spare() {
		patience = min(patience, spareLife)
	}
	w.idle = time.AfterFunc(patience, func() {
		p.endAll(ended("It was idle."), func(other *worker) bool { return other == w && !w.running() && w.usedAt.Equal(usedAt) })
	})
}

// weigh measures a running worker's child. RLIMIT_DATA alone would not do, because Linux
// lets a process that is under that limit map any amount that it has already reserved, as Go does.
func (p *pool) weigh(w *worker) {
	memory := memoryOf(w.process.cmd.Process.Pid)
	p.mu.Lock()
	defer p.mu.Unlock()
	w.memory = memory
	if memory > w.process.baseline+w.memoryLimit {
		p.remove(w, outOfMemory(w.memoryLimit))
	}
	if !p.overweight() {
		return
	}
	// An idle child may have given back its garbage since its last run.
	for _, other := range p.workers {
		if !other.running() {
			other.memory = memoryOf(other.process.cmd.Process.Pid)
		}
	}
	for p.overweight() {
		largest := slices.MaxFunc(p.workers, func(a, b *worker) int { return cmp.Compare(a.memory, b.memory) })
		p.remove(largest, busy("max_code_total_memory", "The gate's Python processes ran out of memory, and this was the largest", "Keep less data, or try again later."))
	}
}

func (p *pool) overweight() bool {
	var total int64
	for _, w := range p.workers {
		total += w.memory
	}
	return total > p.config().MaxCodeTotalMemory
}

// endAll ends the chosen workers, and returns how many they were. chosen is called with the mutex held.
func (p *pool) endAll(why *proxy.Denial, chosen func(*worker) bool) (count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range slices.Clone(p.workers) {
		if chosen(w) {
			p.remove(w, why)
			count++
		}
	}
	return count
}

// end ends one worker, unless it has ended for another reason.
func (p *pool) end(w *worker, why *proxy.Denial) {
	p.endAll(why, func(other *worker) bool { return other == w })
}

// remove leaves a running worker's pipes to its run, which has yet to read what was printed. The mutex is held.
func (p *pool) remove(w *worker, why *proxy.Denial) {
	p.workers = slices.DeleteFunc(p.workers, func(other *worker) bool { return other == w })
	w.end(why)
	if !w.running() {
		w.idle.Stop()
		w.closePipes()
	}
}

func (w *worker) closePipes() {
	if w.process != nil {
		w.process.close()
	}
}

// close ends every worker, and waits until their runs have let go of them.
func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	var runs []chan struct{}
	for _, w := range slices.Clone(p.workers) {
		if w.running() {
			runs = append(runs, w.released)
		}
		p.remove(w, ended("The gate is shutting down."))
	}
	p.mu.Unlock()
	for _, released := range runs {
		<-released
	}
}
