package mongodb_test

import (
	"io"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/wiremessage"
)

// BenchmarkFindByID alternates round trips through the gate and straight to the server.
// The client allocates nothing, so the allocations are the gate's.
func BenchmarkFindByID(b *testing.B) {
	sb := newSandbox(b, "")
	value(b, sb, `db.c.insertOne({_id: 1, title: "Emma"})`)
	timer := func(r *raw) func() time.Duration {
		const find = `"find": "c", "filter": {"_id": 1}, "limit": 1, "lsid": {"id": {"$uuid": "73ffd264-44b3-4c69-90e8-e7d1dfc035d4"}}`
		request, reply := r.frame(wiremessage.OpMsg, 0, r.body(find)), make([]byte, 21+len(r.ask(find)))
		return func() time.Duration {
			start := time.Now()
			if _, err := r.Write(request); err != nil {
				b.Fatal(err)
			}
			if _, err := io.ReadFull(r, reply); err != nil {
				b.Fatal(err)
			}
			return time.Since(start)
		}
	}
	throughGate, straight := timer(rawLearner(b, sb)), timer(dial(b, "unix", socketOf(gate)).login(sb.Database.Name, sb.Database.Password))
	var gated, direct time.Duration
	b.ReportAllocs()
	for b.Loop() {
		gated += throughGate()
		direct += straight()
	}
	b.ReportMetric(direct.Seconds()/gated.Seconds(), "of-direct")
}
