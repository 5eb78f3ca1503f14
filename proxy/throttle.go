package proxy

import (
	"sync"
	"time"
)

const (
	freeFailures   = 5
	delayStep      = 100 * time.Millisecond
	maxDelay       = 2 * time.Second
	throttleWindow = time.Minute
	maxAddresses   = 1 << 16
	// maxAudited bounds an address's audit lines in one window, or a stranger could rotate the log away.
	maxAudited = 300
)

// A throttle slows the answers to an address that keeps failing to log in. It
// never refuses or delays a right password, so one learner cannot lock out a
// class that shares their address; passwords are too long to guess at any speed.
type throttle struct {
	mu       sync.Mutex
	since    time.Duration
	failures map[string]int
}

// fail counts a failure and returns how long to hold back its answer.
func (t *throttle) fail(address string, now time.Duration) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.failures == nil || now-t.since > throttleWindow || len(t.failures) >= maxAddresses {
		t.since, t.failures = now, map[string]int{}
	}
	t.failures[address]++
	return min(maxDelay, time.Duration(max(0, t.failures[address]-freeFailures))*delayStep)
}

// floods reports whether an address has failed too often for another audit line.
func (t *throttle) floods(address string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.failures[address] > maxAudited
}
