package proxy

import (
	"testing"
	"time"
)

func TestThrottle(t *testing.T) {
	var th throttle
	delays := make([]time.Duration, 40)
	for i := range delays {
		delays[i] = th.fail("192.0.2.1", time.Second)
	}
	if delays[4] != 0 || delays[5] != 100*time.Millisecond || delays[14] != time.Second || delays[39] != 2*time.Second {
		t.Errorf("delays: %v", delays)
	}
	if d := th.fail("192.0.2.2", time.Second); d != 0 {
		t.Errorf("another address waits %v", d)
	}
	if d := th.fail("192.0.2.1", 2*time.Minute); d != 0 {
		t.Errorf("a minute later it still waits %v", d)
	}
}
