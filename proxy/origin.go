package proxy

import (
	"fmt"
	"sync/atomic"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/audit"
	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/sandbox"
	"github.com/sqlgate/sqlgate/validator"
)

// An origin is who a statement came from. Session and Link both have its methods.
type origin struct {
	gate *Gate
	// Sandbox is the sandbox as it was at login.
	Sandbox sandbox.Sandbox
	// Automatic is set, by the goroutine that calls Admit, while that judges what a client program
	// sends by itself. The Recorder is not told of its refusal.
	Automatic bool
	address   string
	link      *Link
	profile   *atomic.Pointer[resolvedProfile]
}

// A resolvedProfile is a sandbox's profile under one configuration. Keeping it spares every
// statement several look-ups by name.
type resolvedProfile struct {
	config *config.Config
	limits *config.Limits
	policy *validator.Policy
}

func (g *Gate) origin(sb sandbox.Sandbox, address string, link *Link) origin {
	return origin{gate: g, Sandbox: sb, address: address, link: link, profile: new(atomic.Pointer[resolvedProfile])}
}

func (o *origin) current() *resolvedProfile {
	c, t := o.gate.Config(), o.profile.Load()
	if t == nil || t.config != c {
		profile := c.Profile(o.Sandbox.Profile)
		t = &resolvedProfile{c, &profile.Limits, profile.Policy(o.Sandbox.Engine, o.Sandbox.Frozen || o.ReadOnlyLink())}
		o.profile.Store(t)
	}
	return t
}

// Policy returns the policy in force, which a reload can replace.
func (o *origin) Policy() *validator.Policy { return o.current().policy }

// Limits returns the limits in force, which a reload can replace.
func (o *origin) Limits() *config.Limits { return o.current().limits }

// Enforce audits what a verdict holds, and returns its refusal if it has one.
// text is the statement; only its start is read, and only then.
func (o *origin) Enforce(v validator.Verdict, text []byte) *Denial {
	if v.Noted != nil {
		o.record(audit.Noted, v.Noted.Rule, text)
	}
	r := v.Refusal
	if r == nil {
		return nil
	}
	o.gate.metrics.refusals.WithLabelValues(o.Sandbox.Engine, r.Rule).Inc()
	o.record(audit.Refused, r.Rule, text)
	return o.link.note(&Denial{Kind: Blocked, Message: r.Message, Hint: r.Hint, Rule: r.Rule, Category: r.Category})
}

// Exceeded audits a limit hit and returns its denial. limit is the name of the
// setting, or of the protocol's own bound; the message gets it appended.
func (o *origin) Exceeded(kind Kind, limit, message, hint string) *Denial {
	o.record(audit.LimitHit, limit, nil)
	return o.limited(Denial{Kind: kind, Rule: limit, Message: message, Hint: hint})
}

// limited is Exceeded for a caller that writes the audit line itself.
func (o *origin) limited(d Denial) *Denial {
	o.gate.metrics.limitHits.WithLabelValues(o.Sandbox.Engine, d.Rule).Inc()
	d.Message = fmt.Sprintf("%s (%s).", d.Message, d.Rule)
	return o.link.note(&d)
}

// CheckSize refuses a statement whose text has n bytes, if that is too many.
func (o *origin) CheckSize(n int) *Denial {
	limit := o.Limits().MaxStatement
	if int64(n) <= limit {
		return nil
	}
	return o.Exceeded(TooLarge, "max_statement", "The statement is longer than the limit of "+sizeText(limit), "Split it into smaller ones.")
}

// TooManyStatements is the denial for an HTTP request that has had all the results that one may hold.
func (o *origin) TooManyStatements() *Denial {
	return o.Exceeded(TooLarge, "max_statements", fmt.Sprintf("The request gives more than %d results", query.MaxStatements), "Send the rest in another.")
}

// Unavailable logs why the upstream cannot be used, and returns what to tell the client.
func (o *origin) Unavailable(err error) *Denial {
	return o.link.note(o.gate.unavailable(o.Sandbox.Engine, err))
}

func (o *origin) record(event, rule string, text []byte) {
	sb := &o.Sandbox
	entry := audit.Entry{
		Event: event, Engine: sb.Engine, Sandbox: sb.ID, Learner: sb.Learner, Course: sb.Course,
		Staff: o.link.staffName(), Agent: o.link.agentName(), Client: o.address, Rule: rule, Excerpt: audit.Excerpt(text),
	}
	o.gate.Audit.Record(entry)
	if event == audit.Refused && o.gate.Recorder != nil && !o.Automatic && entry.ByLearner() && (o.link == nil || !o.link.background) {
		o.gate.Recorder.Refused(*sb, rule, entry.Excerpt)
	}
}
