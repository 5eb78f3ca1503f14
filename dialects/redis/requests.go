package redis

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tidwall/redcon"

	"github.com/sqlgate/sqlgate/internal/wire/resp"
	"github.com/sqlgate/sqlgate/proxy"
	rules "github.com/sqlgate/sqlgate/validator/redis"
)

const (
	// standIn is no command. The server answers it with an error, and aborts an open transaction.
	standIn = "*1\r\n$7\r\nREFUSED\r\n"
	discard = "*1\r\n$7\r\nDISCARD\r\n"

	errInTransaction resp.ServerError = "ERR Command not allowed inside a transaction"

	maxSubscriptions = 1024
	// The server compares each key of a WATCH with all that are watched already.
	maxWatched = 1024
)

var errQuit = errors.New("the client has quit")

// requests is the direction from the client to the server.
type requests struct {
	*session
	// transaction is nil outside MULTI.
	transaction   *transaction
	hasSubscribed bool
	watched       int // keys, at most
	// load is the weight of what was sent since the server was last seen to have caught up.
	load    int64
	scratch []byte
}

func (r *requests) run(ctx context.Context) error {
	reader := resp.Reader{Source: r.client.In, Large: func(cost int) error {
		if denial := r.Reserve(ctx, int64(cost)); denial != nil {
			return denial
		}
		return nil
	}}
	for {
		reader.Release()
		r.Release()
		buffered := len(r.client.In.Buffered())
		if _, err := r.client.In.Peek(1); err != nil {
			return errors.Join(err, r.hangUp())
		}
		reader.Limit = int(r.Limits().MaxStatement)
		c, raw, err := reader.Next()
		if t := r.transcript; t != nil {
			t.command = raw
			if len(raw) > buffered || err != nil {
				t.receivedAt = time.Now()
			}
		}
		if err != nil {
			err = r.unreadable(err, reader.Limit)
		} else if len(c) > 0 {
			err = r.handle(ctx, c, raw)
		}
		if r.transcript != nil {
			r.transcript.command = nil // It may be large.
		}
		if err == nil && r.pipeline.queued.Load() >= maxExpectations {
			err = r.drain()
		}
		if err != nil {
			return err
		}
	}
}

// hangUp passes the client's end on at once, or a blocking read that it left
// behind could still take an element.
func (r *requests) hangUp() error {
	if socket, ok := r.upstream.Socket.(interface{ CloseWrite() error }); ok {
		r.hungUp.Store(true)
		return socket.CloseWrite()
	}
	return nil
}

// unreadable answers a request that could not be read. It returns nil if the next one can be.
func (r *requests) unreadable(err error, limit int) error {
	r.Automatic = false
	_, denied := errors.AsType[*proxy.Denial](err)
	_, malformed := errors.AsType[resp.ProtocolError](err)
	switch {
	case denied:
		r.refuse(err)
	case errors.Is(err, resp.ErrTooLarge):
		if denial := r.CheckSize(limit + 1); denial != nil {
			err = denial
		}
		r.refuse(err)
	case errors.Is(err, resp.ErrTooManyArguments):
		r.refuse(r.Exceeded(proxy.TooLarge, "arguments",
			fmt.Sprintf("The command has more than the limit of %d arguments", resp.MaxArguments), "Split it into smaller ones."))
	case malformed:
		r.refuse(err)
		return errors.Join(err, r.drain())
	default:
		return err
	}
	return nil
}

func (r *requests) handle(ctx context.Context, c resp.Command, raw []byte) error {
	var buf resp.NameBuffer
	name := c.Name(&buf)
	r.Automatic = r.isHandshake(c, name)
	verdict := rules.Judge(c, r.Policy())
	var text []byte
	if verdict.Refusal != nil || verdict.Noted != nil {
		text = excerpt(c)
	}
	denial := r.Admit(verdict, text)
	if denial == nil {
		var err error
		if denial, err = r.account(ctx, c, name, len(raw)); err != nil {
			return err
		}
	}
	switch {
	case denial == nil:
		return r.forward(ctx, c, name, raw, verdict.Grows)
	case r.transaction != nil && (string(name) == "EXEC" || string(name) == "DISCARD"):
		// The client takes the transaction to be over, so it must be.
		r.transaction, r.watched = nil, 0
		r.send([]byte(discard), expectation{treatment: closing, why: denial}, false)
	default:
		r.refuse(denial)
	}
	return nil
}

func (r *requests) forward(ctx context.Context, c resp.Command, name, raw []byte, grows bool) error {
	var e expectation
	switch string(name) {
	case "MULTI":
		opens, err := r.takesEffect(c)
		if err != nil {
			return err
		}
		e.treatment = opening
		if opens {
			r.transaction = &transaction{}
		}
	case "WATCH":
		if r.watched+len(c)-1 > maxWatched {
			r.refuse(r.Exceeded(proxy.TooLarge, "watched_keys",
				fmt.Sprintf("The connection would pass its limit of %d watched keys", maxWatched), "UNWATCH first."))
			return nil
		}
		r.watched += len(c) - 1
	case "UNWATCH":
		unwatches, err := r.takesEffect(c)
		if err != nil {
			return err
		}
		if unwatches {
			r.watched = 0
		}
	case "EXEC", "DISCARD":
		// With a stray argument, EXEC still ends the transaction and DISCARD does not.
		if r.transaction != nil && (len(c) == 1 || string(name) == "EXEC") {
			grows = r.transaction.grows
			r.transaction, r.watched, e.treatment = nil, 0, closing
		}
	case "SUBSCRIBE", "UNSUBSCRIBE":
		return r.subscribe(c, string(name) == "SUBSCRIBE")
	case "PUBLISH":
		raw = r.withPrefix(c, 1)
	case "HELLO":
		r.hello(c)
		return nil
	case "INFO":
		return r.info(ctx, c)
	case "SELECT":
		raw = r.selectOwn()
	case "CLIENT":
		if c.Is(1, "SETINFO") { // Redis 7.0 lacks it.
			raw = r.selectOwn()
		}
	case "QUIT":
		r.send(raw, e, false)
		return errors.Join(errQuit, r.drain())
	}
	r.send(raw, e, grows)
	return nil
}

// selectOwn selects the database that the learner knows as 0. It changes nothing, and
// answers OK, also inside a transaction.
func (r *requests) selectOwn() []byte {
	return resp.Words("SELECT", indexText(r.Sandbox.Database)).Append(nil)
}

func (r *requests) send(raw []byte, e expectation, grows bool) {
	if t := r.transcript; t != nil && !r.Automatic {
		t.note(r.pipeline.sent)
	}
	r.pipeline.add(e)
	r.Begin(grows)
	r.upstream.Out.Put(raw)
}

func (r *requests) refuse(why error) {
	if r.transaction != nil {
		r.transaction.aborted = true
	}
	r.send([]byte(standIn), expectation{treatment: swapped, why: why}, false)
}

// drain waits until the server has answered all that was sent.
// A client that writes a whole pipeline before it reads can time out here, if the replies outgrow the socket buffers.
func (r *requests) drain() error {
	r.load = 0
	if err := r.upstream.Out.Flush(); err != nil {
		return err
	}
	return r.pipeline.wait()
}

// takesEffect reports whether the server will run, now, a command that has no arguments.
// A transaction would queue or reject it, and a RESP2 subscriber can do little but listen.
func (r *requests) takesEffect(c resp.Command) (bool, error) {
	if len(c) > 1 || r.transaction != nil {
		return false, nil
	}
	if !r.hasSubscribed {
		return true, nil
	}
	err := r.drain()
	return r.pipeline.subscribed.Load() == 0 || r.pipeline.resp3.Load(), err
}

// hello is refused in a transaction, where it would change the protocol halfway through EXEC's reply.
func (r *requests) hello(c resp.Command) {
	if r.transaction != nil {
		r.refuse(errInTransaction)
		return
	}
	r.send(c.Append(nil), expectation{treatment: greeting}, false)
}

// subscribe is refused in a transaction, where the server gives EXEC more replies than it announces.
func (r *requests) subscribe(c resp.Command, adds bool) error {
	if r.transaction != nil {
		r.refuse(errInTransaction)
		return nil
	}
	if adds {
		if err := r.drain(); err != nil {
			return err
		}
		if int(r.pipeline.subscribed.Load())+len(c)-1 > maxSubscriptions {
			r.refuse(r.Exceeded(proxy.TooLarge, "subscriptions",
				fmt.Sprintf("The connection would pass its limit of %d channels", maxSubscriptions), "Unsubscribe from some first."))
			return nil
		}
		r.hasSubscribed = true
	}
	r.send(r.withPrefix(c, len(c)), expectation{treatment: subscription, channels: len(c) - 1}, false)
	return nil
}

// withPrefix encodes a command whose first arguments are that many channels.
func (r *requests) withPrefix(c resp.Command, channels int) []byte {
	const keptScratch = 1 << 10
	raw := redcon.AppendArray(r.scratch[:0], len(c))
	for i, arg := range c {
		var prefix string
		if 1 <= i && i <= channels {
			prefix = r.prefix
		}
		raw = resp.AppendHeader(raw, resp.Bulk, int64(len(prefix)+len(arg)))
		raw = append(append(append(raw, prefix...), arg...), "\r\n"...)
	}
	if cap(raw) <= keptScratch {
		r.scratch = raw
	}
	return raw
}

// isHandshake knows what clients send by themselves after a login. redis-cli falls back from COMMAND DOCS to COMMAND.
func (r *requests) isHandshake(c resp.Command, name []byte) bool {
	switch string(name) {
	case "CLIENT":
		return c.Is(1, "SETINFO") || c.Is(1, "MAINT_NOTIFICATIONS")
	case "COMMAND":
		return len(c) == 2 && c.Is(1, "DOCS") || len(c) == 1 && r.Automatic
	}
	return false
}

// excerpt is the start of a command, for the audit log.
func excerpt(c resp.Command) []byte {
	const words, wordSize = 8, 128
	start := make(resp.Command, min(len(c), words))
	for i := range start {
		start[i] = c[i][:min(len(c[i]), wordSize)]
	}
	return []byte(start.String())
}
