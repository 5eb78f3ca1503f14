package mongodb_test

import (
	"testing"

	"github.com/sqlgate/sqlgate/dialects/mongodb"
)

func TestWrites(t *testing.T) {
	for text, want := range map[string]bool{
		`db.c.find({note: "deleteMany"}); show collections`: false,
		`db.c.aggregate([{$match: {}}])`:                    false,
		`db.c.explain().deleteMany({})`:                     false,
		"db.c.find()\ndb.c.deleteOne({})":                   true,
		`db.c.aggregate([{$match: {}}, {$out: "d"}])`:       true,
		`db.c.findOneAndDelete({})`:                         true,
	} {
		if got := mongodb.Engine().Writes(text); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}
