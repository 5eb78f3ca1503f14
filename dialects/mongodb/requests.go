package mongodb

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/wiremessage"

	"github.com/sqlgate/sqlgate/internal/wire/mongowire"
	"github.com/sqlgate/sqlgate/proxy"
	"github.com/sqlgate/sqlgate/validator"
	rules "github.com/sqlgate/sqlgate/validator/mongodb"
)

// defaultDatabase is where the shell and the drivers go when they are given none.
const defaultDatabase = "test"

// A brokenRequestError is a message that ends the connection.
type brokenRequestError struct {
	request
	*failure
}

func (s *session) requests(ctx context.Context) error {
	for {
		r, size, broken, err := peekRequest(s.client.In, maxServerMessage)
		if err == nil && broken != nil {
			return &brokenRequestError{r, broken}
		}
		if err == nil {
			err = s.request(ctx, pending{request: r}, size)
		}
		if err != nil {
			return err
		}
	}
}

func (s *session) request(ctx context.Context, p pending, size int) error {
	if err := s.awaitPrevious(); err != nil {
		return err
	}
	defer s.Release()
	var sections []byte
	var grows bool
	message, err := s.message(ctx, size)
	if s.Transcript != nil {
		p.note = readNote(p.request, message)
	}
	if denial, ok := errors.AsType[*proxy.Denial](err); ok {
		p.refuse(denied(denial))
	} else if err != nil {
		return err
	} else {
		sections, grows = s.admit(ctx, &p, message)
	}
	if p.reply != nil {
		ping := bsoncore.NewDocumentBuilder().AppendInt32("ping", 1).AppendString("$db", "admin").Build()
		sections = append([]byte{mongowire.BodySection}, ping...)
	}
	p.inTransaction = len(s.pinned) > 0
	s.sent <- p
	s.Begin(grows)
	// No flags: no checksum, and exactly one reply.
	header := wiremessage.AppendHeader(s.header[:0], int32(len(s.header)+len(sections)), p.id, 0, wiremessage.OpMsg)
	s.upstream.Out.Put(wiremessage.AppendMsgFlags(header, 0))
	s.upstream.Out.Put(sections)
	return nil
}

// awaitPrevious waits only for a client that sends again before it has its reply.
func (s *session) awaitPrevious() error {
	select {
	case s.inFlight <- struct{}{}:
		return nil
	default:
	}
	if err := s.upstream.Out.Flush(); err != nil {
		return err
	}
	select {
	case s.inFlight <- struct{}{}:
		return nil
	case <-s.repliesEnded:
		return io.ErrClosedPipe
	}
}

func (s *session) message(ctx context.Context, size int) ([]byte, error) {
	if size <= maxMessage {
		return s.Message(ctx, size)
	}
	if err := s.client.In.Discard(size); err != nil {
		return nil, err
	}
	return nil, s.Exceeded(proxy.TooLarge, "maxMessageSizeBytes", fmt.Sprintf("The message is longer than the limit of %d MiB", maxMessage>>20), "Send smaller batches.")
}

// admit returns the sections to send upstream, or sets the reply that the gate gives itself.
func (s *session) admit(ctx context.Context, p *pending, message []byte) (sections []byte, grows bool) {
	database := s.Sandbox.Database.Name
	c, sections, refusal := p.read(message)
	if refusal == nil && string(c.Database) == defaultDatabase {
		sections = c.On(database)
		c, _ = mongowire.ReadCommand(sections) // It was read before, and has only another name now.
	}
	if refusal == nil && !p.legacy {
		grows, refusal = s.judge(ctx, c, sections)
	}
	if refusal == nil && c.InTransaction {
		refusal = s.joinTransaction(c, len(sections))
	}
	switch {
	case refusal != nil:
		p.refuse(refusal)
	case isHello(c.Name):
		p.reply = succeed(s.engine.hello(c))
	case string(c.Name) == "endSessions":
		p.reply = succeed(bsoncore.NewDocumentBuilder())
	default:
		s.note(p, c)
		return forServer(withoutHost(c)), grows
	}
	return nil, false
}

// forServer takes out what the server must not be asked to keep. Logical sessions fill one
// table for the whole server, and outside a transaction they do nothing but keep cursors from
// timing out. A driver passes $clusterTime from one server to the next, and here there is only one.
// As the server never hears of such a session, ending it leaves its cursors open until they time out.
func forServer(c mongowire.Command) []byte {
	if c.InTransaction {
		return c.Without("noCursorTimeout", "$clusterTime")
	}
	return c.Without("noCursorTimeout", "$clusterTime", "lsid")
}

func (s *session) judge(ctx context.Context, c mongowire.Command, sections []byte) (grows bool, refusal *failure) {
	if isRetryableWrite(c) {
		// Drivers know this code and these first words, and advise retryWrites=false.
		return false, fail(illegalOperation, "Transaction numbers are only allowed in a transaction here. Add retryWrites=false to the connection URL.")
	}
	database := s.Sandbox.Database.Name
	v, err := rules.Judge(s.Policy(), database, sections)
	if err != nil {
		return false, malformed(err)
	}
	if r := v.Refusal; r != nil && isShellProbe(c) {
		return false, fail(unauthorized, r.Message+" "+r.Hint)
	}
	var excerpt []byte
	if v.Refusal != nil || v.Noted != nil {
		// A command's arguments may hold a password, so the audit log gets none of them.
		excerpt = fmt.Appendf(nil, "%.64s on %.64s", c.Name, c.Database)
		pointHome(v, c, database)
	}
	denial := s.Admit(v, excerpt)
	if denial == nil && v.Grows {
		denial = s.grow(ctx, len(sections))
	}
	if denial != nil {
		return false, denied(denial)
	}
	return v.Grows, nil
}

// isShellProbe knows what mongosh asks at every start, and does without. Those
// refusals are not the learner's, so they stay out of the audit log.
func isShellProbe(c mongowire.Command) bool {
	first, _ := mongowire.Lookup(c.Body, string(c.Name))
	argument, _ := first.Text()
	_, asksVersion := mongowire.Lookup(c.Body, "featureCompatibilityVersion")
	switch string(c.Database) + "." + string(c.Name) {
	case "admin.atlasVersion":
		return true
	case "admin.aggregate":
		return string(argument) == "atlascli"
	case "admin.getLog":
		return string(argument) == "startupWarnings"
	case "admin.getParameter":
		return asksVersion || string(argument) == "foo"
	}
	return false
}

// pointHome tells a learner who has strayed to another database the way back. The
// database that ends a URL shows only in the commands that follow, as does one after "use".
func pointHome(v validator.Verdict, c mongowire.Command, database string) {
	switch r := v.Refusal; {
	case r == nil || r.Rule != "mongodb.get_sibling_db" && r.Rule != "mongodb.admin_command":
	case string(c.Database) == database:
		r.Hint += " Its name is " + database + "."
	default:
		r.Hint += fmt.Sprintf(" Its name is %[1]s: put /%[1]s after the port in the connection URL, and use that name wherever "+
			"your code names a database. In the shell, type: use %[1]s", database)
	}
}

func (s *session) grow(ctx context.Context, size int) *proxy.Denial {
	if denial := s.server.roomToGrow(ctx); denial != nil {
		return denial
	}
	if s.account.crowded.Load() {
		// The learner may have dropped some since they were counted.
		if _, err := s.engine.Size(ctx, s.Sandbox.Database); err != nil {
			return s.Unavailable(err)
		}
		if s.account.crowded.Load() {
			return s.Exceeded(proxy.StorageFull, "collections", fmt.Sprintf("Your sandbox has passed its limit of %d collections, views and indexes", maxFiles),
				"Drop some, or reset the sandbox.")
		}
	}
	return s.Grow(int64(size))
}

// note records what the reply's handling depends on.
func (s *session) note(p *pending, c mongowire.Command) {
	switch string(c.Name) {
	case "getMore":
		id, _ := mongowire.Lookup(c.Body, "getMore")
		p.cursor, _ = id.Value().Int64OK()
	case "killCursors":
		p.killsCursors = true
	case "explain":
		p.censor = withoutAddress
	case "aggregate":
		if _, explains := mongowire.Lookup(c.Body, "explain"); explains {
			p.censor = withoutAddress
		}
	case "dbStats", "dbstats", "collStats", "collstats":
		p.censor = onlySizes
	default:
		if bytes.EqualFold(c.Name, []byte("listDatabases")) {
			p.censor = s.onlyOwnDatabase
		}
	}
}
