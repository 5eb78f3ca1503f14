package mongodb

import (
	"fmt"
	"strconv"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/sqlgate/sqlgate/internal/query"
	syntax "github.com/sqlgate/sqlgate/internal/syntax/mongodb"
	"github.com/sqlgate/sqlgate/internal/wire/mongowire"
)

// A shell runs calls and presents their replies as mongosh does.
type shell struct {
	*client
	database string
	budget   *query.Budget
	// session is the one that the commands go through, if any.
	session *shellSession
}

func (sh shell) exchange(command []byte, room int) (reply bsoncore.Document, dropped int, err error) {
	return sh.client.exchange(sh.session.enlist(command), room)
}

func (sh shell) run(call syntax.Call) (s query.Statement, err error) {
	command := call.Command(sh.database)
	switch call.Shape {
	case syntax.Documents, syntax.Names, syntax.Values:
		return sh.list(command, call.Shape == syntax.Names)
	case syntax.FirstDocument, syntax.Counted:
		return sh.first(command, call.Shape == syntax.Counted)
	case syntax.Length:
		n := 0
		_, err = sh.batches(command, 0, func(items mongowire.Scanner, dropped int) bool {
			for n += dropped; items.Next(); {
				n++
			}
			return true
		})
		return query.Statement{Value: strconv.AppendInt(nil, int64(n), 10)}, err
	}
	reply, dropped, err := sh.exchange(command, sh.room())
	if err != nil {
		return s, err
	}
	s = sh.present(call.Shape, command, reply)
	s.Truncated = s.Truncated || dropped > 0
	return s, nil
}

func (sh shell) room() int { return int(min(sh.budget.Bytes, maxServerMessage)) }

// each visits a command's results until visit declines one or a batch outgrows
// room, and reports whether any were left.
func (sh shell) each(command []byte, room int, visit func(bsoncore.Value) bool) (more bool, err error) {
	return sh.batches(command, room, func(items mongowire.Scanner, dropped int) bool {
		for items.Next() {
			if !visit(items.Value()) {
				return false
			}
		}
		return dropped == 0
	})
}

// batches gives visit the items of each batch that fit in room, and the number of
// those that do not. It reports whether visit declined a batch.
func (sh shell) batches(command []byte, room int, visit func(items mongowire.Scanner, dropped int) bool) (declined bool, err error) {
	for {
		reply, dropped, err := sh.exchange(command, room)
		if err != nil {
			return false, err
		}
		var batch bsoncore.Value
		for _, path := range [][]string{{"values"}, {"cursor", "firstBatch"}, {"cursor", "nextBatch"}} {
			if v := reply.Lookup(path...); v.Type == bsoncore.TypeArray {
				batch = v
			}
		}
		declined = !visit(mongowire.Scan(batch.Data), dropped)
		id, _ := reply.Lookup("cursor", "id").Int64OK()
		if id == 0 {
			return declined, nil
		}
		namespace, _ := reply.Lookup("cursor", "ns").StringValueOK()
		_, collection, _ := strings.Cut(namespace, ".")
		if declined {
			if command, err = bson.Marshal(doc("killCursors", collection, "cursors", []int64{id}, "$db", sh.database)); err == nil {
				_, _, err = sh.exchange(command, 0)
			}
			return true, err
		}
		const batchSize = 1000
		if command, err = bson.Marshal(doc("getMore", id, "collection", collection, "batchSize", batchSize, "$db", sh.database)); err != nil {
			return false, err
		}
	}
}

// take writes a value as JSON, if the budget has room for it.
func (sh shell) take(v bsoncore.Value) ([]byte, bool) {
	if len(v.Data) > sh.room() {
		return nil, sh.budget.Take(len(v.Data))
	}
	json := mongowire.AppendJSON(nil, v)
	return json, sh.budget.Take(max(len(json), len(v.Data)))
}

func (sh shell) list(command []byte, namesOnly bool) (s query.Statement, err error) {
	s.Value = []byte{'['}
	s.Truncated, err = sh.each(command, sh.room(), func(v bsoncore.Value) bool {
		if namesOnly {
			v = bsoncore.Document(v.Data).Lookup("name")
		}
		json, fits := sh.take(v)
		if fits {
			if len(s.Value) > 1 {
				s.Value = append(s.Value, ',')
			}
			s.Value = append(s.Value, json...)
		}
		return fits
	})
	s.Value = append(s.Value, ']')
	return s, err
}

func (sh shell) first(command []byte, counted bool) (s query.Statement, err error) {
	var found bsoncore.Value
	more, err := sh.each(command, sh.room(), func(v bsoncore.Value) bool { found = v; return false })
	switch {
	case counted:
		n, _ := bsoncore.Document(found.Data).Lookup("n").AsInt64OK()
		s.Value = strconv.AppendInt(nil, n, 10)
	case found.Type == 0:
		s.Value, s.Truncated = []byte("null"), more
	default:
		s = sh.single(found)
	}
	return s, err
}

func (sh shell) single(v bsoncore.Value) query.Statement {
	if json, fits := sh.take(v); fits && v.Type != 0 {
		return query.Statement{Value: json}
	}
	return query.Statement{Value: []byte("null"), Truncated: true}
}

func (sh shell) present(shape syntax.Shape, command, reply bsoncore.Document) (s query.Statement) {
	number := func(path ...string) int64 {
		n, _ := reply.Lookup(path...).AsInt64OK()
		return n
	}
	switch shape {
	case syntax.Count:
		s.Value = strconv.AppendInt(nil, number("n"), 10)
	case syntax.DatabaseName:
		s.Value = []byte(syntax.Quote(sh.database))
	case syntax.Done:
		s.Value = []byte("true")
	case syntax.IndexName:
		s = sh.single(command.Lookup("indexes", "0", "name"))
	case syntax.IndexNames:
		names := bsoncore.NewArrayBuilder()
		for indexes := mongowire.Scan(command.Lookup("indexes").Data); indexes.Next(); {
			names.AppendValue(bsoncore.Document(indexes.Data).Lookup("name"))
		}
		s = sh.single(bsoncore.Value{Type: bsoncore.TypeArray, Data: names.Build()})
	case syntax.Version:
		s = sh.single(reply.Lookup("version"))
	case syntax.Value:
		s = sh.single(reply.Lookup("value"))
		s.RowsAffected = number("lastErrorObject", "n")
	case syntax.InsertedOne:
		s.RowsAffected = number("n")
		s.Value = fmt.Appendf(nil, `{"acknowledged":true,"insertedId":%s}`, mongowire.AppendJSON(nil, command.Lookup("documents", "0", "_id")))
	case syntax.InsertedMany:
		s.RowsAffected = number("n")
		var ids []string
		for docs := mongowire.Scan(command.Lookup("documents").Data); docs.Next() && !s.Truncated; {
			id, _ := mongowire.Lookup(docs.Data, "_id")
			json, fits := sh.takeBytes(id.Value())
			s.Truncated = !fits
			if fits {
				ids = append(ids, fmt.Sprintf(`"%s":%s`, docs.Key, json))
			}
		}
		s.Value = fmt.Appendf(nil, `{"acknowledged":true,"insertedIds":{%s}}`, strings.Join(ids, ","))
	case syntax.Updated:
		id, upserted := []byte("null"), int64(0)
		if v := reply.Lookup("upserted", "0", "_id"); v.Type != 0 {
			id, upserted = mongowire.AppendJSON(nil, v), 1
		}
		s.RowsAffected = number("nModified") + upserted
		s.Value = fmt.Appendf(nil, `{"acknowledged":true,"insertedId":%s,"matchedCount":%d,"modifiedCount":%d,"upsertedCount":%d}`,
			id, number("n")-upserted, number("nModified"), upserted)
	case syntax.Deleted:
		s.RowsAffected = number("n")
		s.Value = fmt.Appendf(nil, `{"acknowledged":true,"deletedCount":%d}`, s.RowsAffected)
	default:
		s = sh.single(bsoncore.Value{Type: bsoncore.TypeEmbeddedDocument, Data: withoutClock(reply)})
	}
	return s
}

// withoutClock takes out what a replica set adds to every reply, so that the same call gives the same result.
// A wire client still gets the clock, which counts the whole server's writes in the current second.
func withoutClock(reply bsoncore.Document) bsoncore.Document {
	kept := bsoncore.NewDocumentBuilder()
	for e := mongowire.Scan(reply); e.Next(); {
		switch string(e.Key) {
		case "$clusterTime", "operationTime", "electionId", "opTime":
		default:
			kept.AppendValue(string(e.Key), e.Value())
		}
	}
	return kept.Build()
}

// takeBytes is take for what is no row, so that a script's inserts leave the rows to its queries.
func (sh shell) takeBytes(v bsoncore.Value) ([]byte, bool) {
	json := mongowire.AppendJSON(nil, v)
	if int64(len(json)) > sh.budget.Bytes {
		return nil, false
	}
	sh.budget.Bytes -= int64(len(json))
	return json, true
}
