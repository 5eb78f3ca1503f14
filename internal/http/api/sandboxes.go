package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/history"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// A Sandbox is a learner's database and the ways to reach it. One of an engine
// that runs inside the gate has only its token and playground link. An assistant is shown none of them.
type Sandbox struct {
	ID        string           `json:"id" format:"uuid"`
	Learner   string           `json:"learner"`
	Name      string           `json:"name" doc:"The learner's name, to show. It may be empty."`
	Course    string           `json:"course,omitempty"`
	StaffCopy bool             `json:"staff_copy,omitempty" doc:"It is a copy for the course's staff, and its learner is only a label."`
	Engine    string           `json:"engine"`
	Dataset   string           `json:"dataset"`
	Profile   string           `json:"profile"`
	Frozen    bool             `json:"frozen" doc:"Whether it can only be read."`
	OnExpiry  sandbox.OnExpiry `json:"on_expiry" enum:"delete,freeze"`
	Notice    string           `json:"notice,omitempty" doc:"If its statements are recorded, a sentence that tells its learner so."`

	DSN           string `json:"dsn" doc:"The URL that drivers take. Like host, port, user, password and database, it is empty for SQLite."`
	Host          string `json:"host"`
	Port          int    `json:"port"`
	User          string `json:"user"`
	Password      string `json:"password"`
	Database      string `json:"database"`
	Command       string `json:"command" doc:"A shell line that opens the engine's own client."`
	Token         string `json:"token" doc:"The learner's key to this sandbox's routes."`
	PlaygroundURL string `json:"playground_url"`

	StorageBytes int64     `json:"storage_bytes" doc:"Its size with the dataset: as it was made, and then at the last measurement."`
	DatasetBytes int64     `json:"dataset_bytes" doc:"The size of the dataset that it began as."`
	AddedBytes   int64     `json:"added_bytes" doc:"What it holds on top of the dataset, which is what max_storage limits."`
	CreatedAt    time.Time `json:"created_at"`
	Used         bool      `json:"used" doc:"Whether its learner has ever connected, or run or submitted anything. What staff do does not count, except with the first admin token outside a course."`
	LastUsed     time.Time `json:"last_used_at" doc:"It starts as created_at."`
	ExpiresAt    time.Time `json:"expires_at" doc:"When its life ends, or if it is frozen, when it is deleted."`
}

// A SandboxRequest asks for a sandbox.
type SandboxRequest struct {
	Learner  string           `json:"learner" doc:"Your own name or id for the learner."`
	Course   string           `json:"course,omitempty" doc:"The course that the learner is in. A copy that names none is a staff copy in the course of its source."`
	Engine   string           `json:"engine,omitempty" example:"postgres" doc:"Needed unless from is given."`
	Dataset  string           `json:"dataset,omitempty" doc:"The dataset to start as a copy of. The default is an empty database."`
	Profile  string           `json:"profile,omitempty"`
	TTL      TTL              `json:"ttl,omitempty" doc:"A fixed life, such as 90m or 7d, or a number of seconds. Without it, the sandbox expires once it has gone unused."`
	Name     string           `json:"name,omitempty" doc:"The learner's name, to show."`
	OnExpiry sandbox.OnExpiry `json:"on_expiry,omitempty" enum:"delete,freeze" doc:"What becomes of the sandbox when its life ends. The default is delete."`
	From     *Source          `json:"from,omitempty" doc:"A sandbox to copy, which gives the engine, the dataset and the default profile."`
}

// A Source is what a new sandbox is a copy of.
type Source struct {
	Sandbox  string `json:"sandbox" format:"uuid"`
	Snapshot string `json:"snapshot,omitempty" doc:"One of its snapshots. Without it, the sandbox's connections end as they do for a snapshot."`
}

// A SandboxChange changes a sandbox and keeps its data. What it leaves out stays as it is.
type SandboxChange struct {
	Profile  string           `json:"profile,omitempty"`
	TTL      TTL              `json:"ttl,omitempty" doc:"A fixed life, from now. That of a frozen sandbox applies once it is thawed."`
	Frozen   *bool            `json:"frozen,omitempty"`
	Name     *string          `json:"name,omitempty"`
	OnExpiry sandbox.OnExpiry `json:"on_expiry,omitempty" enum:"delete,freeze"`
}

// A TTL is a duration as the configuration spells it. JSON may also give it as a number of seconds.
type TTL string

// Schema implements huma.SchemaProvider.
func (TTL) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{AnyOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeNumber}}}
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *TTL) UnmarshalJSON(value []byte) error {
	if seconds, err := strconv.ParseFloat(string(value), 64); err == nil {
		*t = TTL(strconv.FormatFloat(seconds, 'f', -1, 64) + "s")
		return nil
	}
	return json.Unmarshal(value, (*string)(t))
}

// duration returns 0 for an empty TTL.
func (t TTL) duration() (time.Duration, error) {
	if t == "" {
		return 0, nil
	}
	d, err := config.ParseDuration(string(t))
	if err != nil {
		return 0, huma.Error422UnprocessableEntity("ttl: " + err.Error())
	}
	return d, nil
}

func (s *server) sandboxRoutes() {
	const all, one = "/v1/sandboxes", "/v1/sandboxes/{id}"
	handle(s, route{
		method: http.MethodPost, path: all, id: "create-sandbox", summary: "Create a sandbox, or return the one that the learner has", action: auth.CopySandbox,
		description: "A new sandbox is answered with 201. If the learner has one in that course, on that engine and dataset, it is returned with 200. If " +
			"that one has another profile, or the request has from, the answer is 409. An assistant can make only a staff copy.\n\n" +
			"Repeating the request with another ttl, name or on_expiry changes those. The same ttl as last time changes nothing, so a repeat " +
			"does not undo an extension.",
		document: func(op *huma.Operation) {
			op.Responses["201"] = &huma.Response{Description: "Created", Content: op.Responses["200"].Content}
		},
	}, s.createSandbox)
	handle(s, route{method: http.MethodGet, path: all, id: "list-sandboxes", summary: "List, search and count sandboxes", action: auth.ViewCourse}, s.listSandboxes)
	handle(s, route{method: http.MethodGet, path: one, id: "get-sandbox", summary: "Show a sandbox", action: auth.ViewSandbox}, s.getSandbox)
	handle(s, route{
		method: http.MethodDelete, path: one, id: "delete-sandbox", summary: "Delete a sandbox", action: auth.ResetSandbox,
		description: "Its connections end, and its snapshots go with it. An assistant can delete only a staff copy. The sandbox's own token gets 409 " +
			"while it is frozen.",
	}, s.deleteSandbox)
	handle(s, route{
		method: http.MethodPatch, path: one, id: "change-sandbox", summary: "Change a sandbox's profile, life or name, or freeze it", action: auth.ManageSandbox, urgent: true,
		description: "The data stays. Freezing it or changing its profile ends its connections. A sandbox that is thawed after its life has ended is " +
			"kept until it has gone unused for sandbox_life.",
	}, s.changeSandbox)
	handle(s, route{method: http.MethodPost, path: one + "/rotate", id: "rotate-sandbox", summary: "Give a sandbox a new password and token", action: auth.ManageSandbox, urgent: true}, s.rotateSandbox)
}

func (s *server) describe(ctx context.Context, sb sandbox.Sandbox) Sandbox {
	out := Sandbox{
		ID: sb.ID, Learner: sb.Learner, Engine: sb.Engine, Dataset: sb.Dataset, Profile: sb.Profile,
		Name: sb.Name, Frozen: sb.Frozen, OnExpiry: sb.OnExpiry, Course: sb.Course, StaffCopy: sb.StaffCopy,
		StorageBytes: sb.Storage, DatasetBytes: sb.DatasetSize, AddedBytes: max(0, sb.Storage-sb.DatasetSize),
		CreatedAt: sb.CreatedAt, Used: sb.Used, LastUsed: sb.LastUsed, ExpiresAt: sb.ExpiresAt,
	}
	if s.History.Keeps(sb) {
		out.Notice = history.Notice
	}
	if who(ctx).MayOn(sb, auth.SeeCredentials) != nil {
		return out
	}
	out.Token, out.PlaygroundURL = sb.Token, s.Playground(sb)
	if login, connection, ok := s.Connection(sb); ok {
		out.Host, out.Port, out.User, out.Password = login.Host, login.Port, login.Name, login.Password
		out.DSN, out.Command, out.Database = connection.DSN, connection.Command, connection.Database
	}
	return out
}

type createdSandbox struct {
	Status int
	Body   Sandbox
}

func (s *server) createSandbox(ctx context.Context, in *struct{ Body SandboxRequest }) (*createdSandbox, error) {
	b := in.Body
	ttl, err := b.TTL.duration()
	if err != nil {
		return nil, err
	}
	r := sandbox.Request{Learner: b.Learner, Engine: b.Engine, Dataset: b.Dataset, Profile: b.Profile, Name: b.Name, TTL: ttl, OnExpiry: b.OnExpiry}
	if b.From != nil {
		r.From = sandbox.Source(*b.From)
	}
	c := who(ctx)
	if r.Course, err = s.courseOfNew(ctx, c, b); err != nil {
		return nil, err
	}
	sb, created, err := s.Manager.Create(ctx, r)
	if err != nil {
		return nil, err
	}
	c.target = sb
	if created {
		return &createdSandbox{http.StatusCreated, s.describe(ctx, sb)}, nil
	}
	return &createdSandbox{http.StatusOK, s.describe(ctx, sb)}, nil
}

// courseOfNew checks the caller's rights to make a sandbox, and returns the course to enrol its learner in.
func (s *server) courseOfNew(ctx context.Context, c *caller, r SandboxRequest) (string, error) {
	if r.From != nil {
		source, err := s.sandboxFor(ctx, c, r.From.Sandbox, auth.CopySandbox)
		if err != nil {
			return "", err
		}
		if cmp.Or(r.Profile, source.Profile) != source.Profile {
			err = c.May(auth.ManageSandbox)
		}
		if err != nil || r.Course == "" || c.May(auth.ManageSandbox) != nil && r.Course == source.Course {
			return "", err
		}
	}
	c.action = auth.ManageSandbox
	return c.courseFor(r.Course)
}

func (s *server) getSandbox(ctx context.Context, _ *SandboxPath) (*reply[Sandbox], error) {
	return &reply[Sandbox]{s.describe(ctx, callerOf(ctx).Sandbox)}, nil
}

func (s *server) deleteSandbox(ctx context.Context, in *SandboxPath) (*struct{}, error) {
	return nil, s.Manager.DeleteAs(ctx, in.ID, who(ctx).Actor())
}

type sandboxChange struct {
	SandboxPath
	Body SandboxChange
}

func (s *server) changeSandbox(ctx context.Context, in *sandboxChange) (*reply[Sandbox], error) {
	b := in.Body
	ttl, err := b.TTL.duration()
	if err != nil {
		return nil, err
	}
	sb, err := s.Manager.Change(ctx, in.ID, sandbox.Change{Profile: b.Profile, TTL: ttl, Frozen: b.Frozen, Name: b.Name, OnExpiry: b.OnExpiry})
	return &reply[Sandbox]{s.describe(ctx, sb)}, err
}

func (s *server) rotateSandbox(ctx context.Context, in *SandboxPath) (*reply[Sandbox], error) {
	sb, err := s.Manager.Rotate(ctx, in.ID)
	return &reply[Sandbox]{s.describe(ctx, sb)}, err
}
