package run

import (
	"math"
	"runtime"
	"time"
)

const (
	defaultPatience = 15 * time.Second
	// A class hands in at the same minute, and would rather wait than try again.
	gradingPatience = 10 * time.Minute
	// A sandbox has twice as many requests as queries, so that queries which wait for a lock leave room for its holder's.
	queriesEach, requestsEach = 8, 16
	perEngine                 = 128
)

// A Scheduler holds all the queues of a gate. Each engine has its own, so that one
// that is swamped or stalled keeps no other waiting.
type Scheduler struct {
	// Requests bounds what each sandbox has under way, whatever it asks for.
	Requests *Queue
	// Code is for runs of Python. Their queries wait in their engine's queue, so a run never waits for its own turn.
	Code *Queue

	queries, gradings map[string]*Queue
}

func newScheduler(engines map[string]Engine) *Scheduler {
	s := &Scheduler{
		Requests: newQueue(bounds{short: math.MaxInt, slice: math.MaxInt64, total: math.MaxInt, perOwner: requestsEach}),
		queries:  map[string]*Queue{}, gradings: map[string]*Queue{},
	}
	processors := runtime.GOMAXPROCS(0)
	// The system shares the processors among runs that last, since each is a process.
	s.Code = newQueue(bounds{short: max(4, 2*processors), lease: 100 * time.Millisecond, total: 32, perOwner: 2})
	for name, e := range engines {
		// A server shares its own processors among its statements.
		queries := bounds{short: 16, lease: 100 * time.Millisecond, total: perEngine, perOwner: queriesEach}
		if e.Embedded {
			// Long statements leave a processor to short ones, and to the relay.
			queries.short, queries.long = max(4, 2*processors), max(1, processors-1)
			queries.slice, queries.lease = 20*time.Millisecond, time.Second
		}
		s.queries[name] = newQueue(queries)
		s.gradings[name] = newQueue(bounds{short: min(16, max(8, 2*processors)), total: 32, perOwner: 4, patience: gradingPatience})
	}
	return s
}

// Gradings returns the queue for grading on an engine that the gate serves. A
// grading keeps its place until it pauses, which it does if a query proves long.
func (s *Scheduler) Gradings(engine string) *Queue { return s.gradings[engine] }
