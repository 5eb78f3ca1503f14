package python

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/proxy"
)

// These say why the gate ended a run, or did not start it. One with a Rule is a limit, which reported audits.

func cancelled() *proxy.Denial {
	return &proxy.Denial{Kind: proxy.Cancelled, Message: "The code was cancelled."}
}

func ended(reason string) *proxy.Denial {
	return &proxy.Denial{Kind: proxy.Cancelled, Message: "The code was stopped. " + reason}
}

func busy(setting, message, hint string) *proxy.Denial {
	return &proxy.Denial{Kind: proxy.Busy, Rule: setting, Message: message, Hint: hint}
}

func timedOut(limit time.Duration) *proxy.Denial {
	return &proxy.Denial{
		Kind: proxy.TimedOut, Rule: "statement_timeout", Message: fmt.Sprintf("The code ran for longer than the time limit of %s", limit),
		Hint: "Look for a loop that never ends. The limit covers the whole call, with its queries.",
	}
}

// outOfMemory is also for a child that dies by itself, as Go does when it cannot grow its heap or a stack.
func outOfMemory(limit int64) *proxy.Denial {
	return &proxy.Denial{
		Kind: proxy.TooLarge, Rule: "max_code_memory", Message: "The code needed more memory than the limit of " + humanize.Bytes(uint64(limit)), //nolint:gosec // Limits are positive.
		Hint: "Keep less data at once, or let the database do the work.",
	}
}

func reported(link *proxy.Link, d *proxy.Denial) *query.Error {
	if d.Rule != "" {
		d = link.Exceeded(d.Kind, d.Rule, d.Message, d.Hint)
	}
	return d.QueryError()
}
