// Package web serves the page: plain files that call the HTTP API. The editor's
// bundle is among them if make has built it.
package web

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

//go:embed static
var files embed.FS

//go:embed page.html
var page string

// policy lets the page reach nothing but the gate. With Trusted Types on and no policy
// to make them, the browser refuses to parse any string as HTML. The nonce is for the editor's styles.
const policy = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-%s'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Mount serves the page at / and its files under /static/.
func Mount(mux *http.ServeMux) {
	mux.HandleFunc("GET /{$}", servePage)
	// Embedded files can always be listed and read.
	_ = fs.WalkDir(files, "static", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			mux.Handle("GET /"+name, serveFile(name))
		}
		return nil
	})
}

// secure sets what every answer has, and returns its nonce.
func secure(h http.Header) string {
	nonce := rand.Text()
	h.Set("Content-Security-Policy", fmt.Sprintf(policy, nonce))
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cache-Control", "no-cache")
	return nonce
}

func servePage(w http.ResponseWriter, r *http.Request) {
	text := strings.Replace(page, "NONCE", secure(w.Header()), 1)
	http.ServeContent(w, r, "page.html", time.Time{}, strings.NewReader(text))
}

// A version is a file in one encoding.
type version struct {
	content []byte
	tag     string
}

func newVersion(content []byte) version {
	digest := sha256.Sum256(content)
	return version{content, fmt.Sprintf(`"%x"`, digest[:12])}
}

// serveFile compresses a file once, when it is first asked for.
func serveFile(name string) http.HandlerFunc {
	versions := sync.OnceValues(func() (plain, zipped version) {
		content, _ := files.ReadFile(name)
		var buffer bytes.Buffer
		zipper := gzip.NewWriter(&buffer)
		_, _ = zipper.Write(content) // A buffer takes everything.
		_ = zipper.Close()
		return newVersion(content), newVersion(buffer.Bytes())
	})
	return func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		secure(h)
		sent, zipped := versions()
		if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			sent = zipped
			h.Set("Content-Encoding", "gzip")
		}
		h.Set("Vary", "Accept-Encoding")
		h.Set("ETag", sent.tag)
		h.Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(sent.content))
	}
}
