package platform

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

// tarOf takes names and contents in turn.
func tarOf(t *testing.T, files ...string) string {
	t.Helper()
	var archive strings.Builder
	w := tar.NewWriter(&archive)
	for file := range slices.Chunk(files, 2) {
		if err := w.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1])), Mode: 0o644}); err != nil {
			t.Fatal(err)
		}
		if _, err := w.Write([]byte(file[1])); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return archive.String()
}

func TestUploadingOneFileWithOptions(t *testing.T) {
	const path = "/v1/datasets/sqlite/towns"
	asAdmin(t, http.MethodPut, path+"?filename=towns.csv&encoding=windows-1252&delimiter=%3B&null=NA&null=n,a", "name;size\nK\xf6ln;NA\nUlm;n,a\n").
		is(t, http.StatusOK, `"counts":[{"name":"towns","rows":2}]`)
	sb := newSandbox(t, api.SandboxRequest{Engine: "sqlite", Dataset: "towns"})
	harness.Contains(t, toJSON(t, execute(t, sb, "SELECT * FROM towns")), `[["Köln",null],["Ulm",null]]`)

	asAdmin(t, http.MethodGet, "/v1/datasets", "").is(t, http.StatusOK, `"name":"towns"`)
	asAdmin(t, http.MethodDelete, path, "").is(t, http.StatusConflict)
	g.Do(t, http.MethodDelete, pathOf(sb), nil, nil)
	asAdmin(t, http.MethodDelete, path, "").is(t, http.StatusNoContent)
	asAdmin(t, http.MethodDelete, path, "").is(t, http.StatusNotFound)
}

func TestUploadingAnArchiveWithProgress(t *testing.T) {
	archive := tarOf(t, "a.sql", "INSERT INTO t VALUES (1), (2);", "b.sql", "CREATE TABLE t (n int);")
	lastOf := func(got answer) api.LoadEvent {
		got.is(t, http.StatusOK)
		lines := slices.Collect(strings.Lines(got.body))
		if first := fromJSON[api.LoadEvent](t, lines[0]); first.File == "" || first.Total == 0 || got.header.Get("Content-Type") != "application/jsonl" {
			t.Errorf("no progress in %v %s", got.header, got.body)
		}
		return fromJSON[api.LoadEvent](t, lines[len(lines)-1])
	}
	loaded := lastOf(asAdmin(t, http.MethodPut, "/v1/datasets/sqlite/ordered?progress=true&entry=b.sql&entry=a.sql", archive))
	harness.Contains(t, toJSON(t, loaded.Dataset), `{"name":"t","rows":2}`)
	failed := lastOf(asAdmin(t, http.MethodPut, "/v1/datasets/sqlite/ordered?progress=true&entry=a.sql", archive))
	harness.Contains(t, toJSON(t, failed.Error), "422", "a.sql", "no such table")
}

func TestBadUploadsLeaveNothing(t *testing.T) {
	for _, c := range []struct{ parameters, body, cause string }{
		{"", "name,size\n" + strings.Repeat("Ulm,1\n", 200), "tar"},
		{"", tarOf(t, "../up.sql", "SELECT 1;"), "parent"},
		{"?filename=/up.sql", "SELECT 1;", "absolute"},
		{"?filename=x.sql", "SELECT 1;\nnonsense;", "x.sql"},
		{"?filename=x.csv&encoding=none", "a\n1\n", "none"},
	} {
		got := asAdmin(t, http.MethodPut, "/v1/datasets/sqlite/bad"+c.parameters, c.body)
		got.is(t, http.StatusUnprocessableEntity, c.cause)
		if strings.Contains(got.body, g.Config().DataDir) {
			t.Errorf("the answer names the data directory: %s", got.body)
		}
	}
	asAdmin(t, http.MethodDelete, "/v1/datasets/sqlite/bad", "").is(t, http.StatusNotFound)
}

func TestUploadingAZipNeedsNoName(t *testing.T) {
	var archive strings.Builder
	w := zip.NewWriter(&archive)
	if err := errors.Join(w.AddFS(fstest.MapFS{"shop/a/t.csv": {Data: []byte("n\n1\n")}, "shop/b/u.csv": {Data: []byte("n\n1\n")}}), w.Close()); err != nil {
		t.Fatal(err)
	}
	const path = "/v1/datasets/sqlite/zipped"
	asAdmin(t, http.MethodPut, path, archive.String()).is(t, http.StatusUnprocessableEntity, "shop/a/t.csv: this looks like data")
	asAdmin(t, http.MethodPut, path+"?entry=shop/b", archive.String()).is(t, http.StatusOK, `"counts":[{"name":"u","rows":1}]`)
}
