package conformance_test

import (
	"crypto/rand"
	"encoding/base32"
	"net/http"
	"testing"

	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/sandbox"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
	"github.com/sqlgate/sqlgate/internal/testkit/site"
)

// noise returns 200 kB of text that nothing can compress.
func noise() string {
	data := make([]byte, 125_000)
	rand.Read(data)
	return base32.StdEncoding.EncodeToString(data)
}

// allowance has a dataset of 2.4 MB under a storage limit of 1 MB.
func (s subject) allowance(t *testing.T) {
	const name, notes = "large", 12
	author := s.writer(t, "", "first")
	publish := func(author learner) {
		file, content := author.download("")
		_, err := s.gate.AddDataset(t, sandbox.Dataset{Engine: s.name, Name: name}, harness.File(t, file, string(content)))
		site.Must(t, err)
	}
	for i := range notes {
		author.run(s.add(1+i, noise()))
	}
	publish(author)
	next := 1 + notes
	// hasRoom waits for a measurement, which would find a sandbox full if its dataset counted.
	hasRoom := func(l learner) {
		t.Helper()
		var before, shown api.Sandbox
		l.own().Do(t, http.MethodGet, l.path(), nil, &before)
		l.run(s.add(next, "mine"))
		harness.Eventually(t, "the sandbox is measured", func() bool {
			l.own().Do(t, http.MethodGet, l.path(), nil, &shown)
			return shown.LastUsed.After(before.LastUsed)
		})
		if shown.DatasetBytes < 2.4e6 || shown.StorageBytes < 2.4e6 || shown.AddedBytes > 5e5 {
			t.Errorf("%d bytes, of which the dataset has %d and the learner %d", shown.StorageBytes, shown.DatasetBytes, shown.AddedBytes)
		}
		l.run(s.add(next+1, "mine too"))
		next += 2
	}
	l := s.learner(t, name, "snug")
	hasRoom(l)
	l.snapshot("early")

	publish(s.writer(t, "", "small"))
	hasRoom(l.copy("early"))
	if notes := l.restore("/reset"); len(notes) > 0 {
		t.Errorf("got the notes %q", notes)
	}
	var reset api.Sandbox
	l.own().Do(t, http.MethodGet, l.path(), nil, &reset)
	if reset.DatasetBytes > 1e6 {
		t.Errorf("the small version of the dataset has %d bytes", reset.DatasetBytes)
	}
	l.restore("/snapshots/undo/restore")
	hasRoom(l)

	var refused *query.Error
	harness.Eventually(t, "a write is refused", func() bool {
		next++
		refused = l.try(s.add(next, noise())).Error
		return refused != nil
	})
	harness.Contains(t, refused.Message, "storage limit of 1.0 MB on top of its dataset")
}
