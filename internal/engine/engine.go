// Package engine says what a dialect must supply for the gate to serve it.
package engine

import (
	"context"
	"io"
	"iter"
	"log/slog"
	"net/url"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/launch"
	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/internal/sandbox"
	"github.com/sqlgate/sqlgate/proxy"
	"github.com/sqlgate/sqlgate/validator"
)

// A Definition is one engine, before anything is started. An embedded engine,
// which runs inside the gate, has no Schemes, Port, Launch or Connection.
type Definition struct {
	// Engine holds its rules, whose Engine field is its name, its URL schemes and its default port.
	config.Engine

	// Check judges a saved script, statement by statement. A non-nil error ends it.
	Check func(r io.Reader, policy *validator.Policy) iter.Seq2[validator.Finding, error]
	// Split cuts a text into statements that can each be run alone, and gives their offsets in bytes.
	Split func(text string) iter.Seq2[int, string]
	// Order says how a query sorts; columns is the width of its last result.
	Order func(text string, columns int) query.Order
	// Writes reports whether any statement of a query can change data or schema.
	Writes func(text string) bool
	// Volatile returns the name of something in a query that depends on chance or on the clock, or "".
	Volatile func(text string) string
	// ShutdownCodes are what a server answers to a statement when it is stopped, or told to end the connection.
	ShutdownCodes []string
	// SQL is nil unless the engine speaks it.
	SQL *SQL
	// Launch starts a private, hardened server whose admin has the given password
	// (letters and digits), and returns an admin URL that Open accepts. It makes the
	// server's files on first use, and must cope with having been killed at any point.
	Launch func(ctx context.Context, place launch.Place, password string) (*url.URL, *launch.Process, error)
	// Open checks its options but does not connect: an upstream may be down for now.
	Open func(options Options) (Instance, error)
	// Connection says how a learner connects.
	Connection func(login Login) Connection
}

// Name returns the engine's name.
func (d Definition) Name() string { return d.Rules.Engine }

// Embedded reports whether the engine runs inside the gate.
func (d Definition) Embedded() bool { return len(d.Schemes) == 0 }

// Options are what an engine is opened with.
type Options struct {
	// Upstreams are this engine's servers. sandbox.Database.Upstream is the Name of one.
	Upstreams []config.Upstream
	// Config returns the configuration in force.
	Config func() *config.Config
	// Images is where an embedded engine keeps its databases.
	Images Images
	// TempDir is where an embedded engine may make files. It is emptied at every start.
	TempDir string
	Log     *slog.Logger
}

// An Instance is an open engine. Unless it is embedded it is also a proxy.Handler
// and an Inspector, and it may be a sandbox.Swapper.
type Instance interface {
	sandbox.Provisioner
	Connector
	Close()
}

// A Connector makes the connections on which the gate itself runs queries.
type Connector interface {
	// Connect logs in to the link's sandbox. ctx bounds only that. It fails as a Conn does.
	Connect(ctx context.Context, link *proxy.Link) (Conn, error)
}

// An Inspector looks for what is unsafe or missing on an upstream, and changes nothing.
type Inspector interface {
	Inspect(ctx context.Context, upstream string) ([]Problem, error)
}

// A Problem is one finding of an Inspector.
type Problem struct {
	// Unsafe is set if containment or provisioning depends on it; otherwise it is advice.
	Unsafe bool   `json:"unsafe"`
	What   string `json:"what"`
	// Fix is the statement or setting that mends it.
	Fix string `json:"fix"`
}

// Images keeps each database of an embedded engine as one image in the registry,
// from its Create to its Drop. Versions count from 1; 0 means that there is none.
type Images interface {
	// ImageVersion returns the current version.
	ImageVersion(ctx context.Context, name string) (int64, error)
	// Image returns the current image and its version.
	Image(ctx context.Context, name string) (registry.Image, int64, error)
	// ImageSize returns the current image's Size.
	ImageSize(ctx context.Context, name string) (int64, error)
	// SaveImage stores an image as version after+1, and reports false, storing
	// nothing, if the current version is not after. An image goes when its database's
	// record does, so Drop need not delete it; a reset's Create saves over it.
	SaveImage(ctx context.Context, name string, image registry.Image, after int64) (bool, error)
	// SaveBase stores a file that images can share, under the name of the database that was loaded into it.
	SaveBase(ctx context.Context, name string, file *io.SectionReader) error
	// CopyBase writes a base to w.
	CopyBase(ctx context.Context, name string, w io.Writer) error
	// PruneBases deletes each base whose database is gone and on which no image stands, and returns the rest.
	PruneBases(ctx context.Context) (kept []string, err error)
}

// A Login is what a learner needs to reach a sandbox on the wire. None of its
// strings but Host needs quoting in a URL or a shell.
type Login struct {
	Host string
	Port int
	// Name is the user and the database.
	Name     string
	Password string
	// TLS is set if the gate requires it.
	TLS bool
}

// A Connection is a Login, ready to paste.
type Connection struct {
	// DSN is the URL that drivers take.
	DSN string
	// Command is a shell line for the engine's own client.
	Command string
	// Database is what to enter where a tool asks for the database.
	Database string
}
