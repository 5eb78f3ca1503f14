package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/dataset"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// MaxRoster is how many bytes a roster's file may have.
const MaxRoster = 16 << 20

// An EnrolmentLine is one line of the answer to a roster. The last line has Enrolment or Error.
type EnrolmentLine struct {
	Done      int              `json:"done" doc:"How many learners have their sandbox so far."`
	Total     int              `json:"total" doc:"How many the roster lists."`
	Enrolment *Enrolment       `json:"enrolment,omitempty" doc:"The last line has it if every learner has a sandbox."`
	Error     *huma.ErrorModel `json:"error,omitempty" doc:"Otherwise the last line has this, although the status is 200. The sandboxes made so far stay, and sending the roster again makes the rest."`
}

// An Enrolment is a class of which every learner has a sandbox.
type Enrolment struct {
	Learners  int       `json:"learners" doc:"How many the roster lists."`
	Created   int       `json:"created" doc:"How many of them got a new sandbox. The others keep the one that they had."`
	Notes     []string  `json:"notes" nullable:"false" doc:"What was left out of the roster, such as a title or a row of totals."`
	Logins    string    `json:"logins" doc:"A CSV file: the roster's own columns, and each learner's connection details, token and link."`
	Kept      []string  `json:"kept,omitempty" nullable:"false" doc:"With from, the learners who keep the sandbox that they had in place of a copy."`
	Sandboxes []Sandbox `json:"sandboxes,omitempty" nullable:"false" doc:"With sandboxes=true, each learner's, in the roster's order."`
}

type rosterInput struct {
	CourseQuery
	Engine    string           `query:"engine" example:"postgres" doc:"Needed unless from is given."`
	Dataset   string           `query:"dataset" doc:"The dataset to start as a copy of. The default is an empty database."`
	Profile   string           `query:"profile"`
	TTL       string           `query:"ttl" doc:"A fixed life, such as 90m or 7d. Without it, a sandbox expires once it has gone unused."`
	OnExpiry  sandbox.OnExpiry `query:"on_expiry" enum:"delete,freeze" doc:"What becomes of a sandbox when its life ends. The default is delete."`
	From      string           `query:"from" format:"uuid" doc:"The id of a sandbox to give everyone a copy of. It gives the engine, the dataset, and the default course and profile."`
	Snapshot  string           `query:"snapshot" doc:"With from, a snapshot to copy in place of the sandbox."`
	Sandboxes bool             `query:"sandboxes" doc:"Whether to give the sandboxes as JSON too."`
}

func (s *server) rosterRoutes() {
	handle(s, route{
		method: http.MethodPost, path: "/v1/rosters", id: "enrol-roster", summary: "Give each learner of a roster a sandbox, and get their logins",
		action: auth.ManageSandbox, body: roster, document: s.documentRoster,
	}, s.enrolRoster)
}

func (s *server) documentRoster(op *huma.Operation) {
	op.Description = "A learner who already has a sandbox in that course, on that engine and dataset, keeps it, so the request is safe to repeat. " +
		"A fault in the roster or the parameters is an ordinary problem document, and nothing is made."
	op.RequestBody = fileBody("text/csv")
	op.RequestBody.Description = "A CSV or .xlsx file of up to 16 MiB with a column such as learner, username or email, or a list with one learner on each line."
	op.Responses["200"].Content = map[string]*huma.MediaType{
		jsonLines: {Schema: s.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[EnrolmentLine](), true, "")},
	}
}

func (s *server) enrolRoster(ctx context.Context, in *rosterInput) (*huma.StreamResponse, error) {
	request, err := s.rosterRequest(ctx, in)
	if err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(answer huma.Context) {
		r, w := humago.Unwrap(answer)
		class, err := s.readRoster(w, r)
		if err != nil {
			s.refuse(answer, err)
			return
		}
		stream, line := lineStream[EnrolmentLine]{w: w}, EnrolmentLine{Total: len(class.Learners)}
		enrolled, err := s.Manager.Enrol(ctx, request, class.Learners, func(done int) {
			line.Done = done
			stream.progress(line)
		})
		if err == nil {
			line.Enrolment, err = s.describeEnrolment(ctx, in, class, enrolled)
		}
		switch {
		case err == nil:
			stream.send(line)
		case stream.begun():
			stream.send(EnrolmentLine{Done: line.Done, Total: line.Total, Error: s.problem(ctx, err)})
		default:
			s.refuse(answer, err)
		}
	}}, nil
}

// rosterRequest checks the caller's rights, and returns what to ask for each learner.
func (s *server) rosterRequest(ctx context.Context, in *rosterInput) (r sandbox.Request, err error) {
	r = sandbox.Request{Engine: in.Engine, Dataset: in.Dataset, Profile: in.Profile, OnExpiry: in.OnExpiry, From: sandbox.Source{Sandbox: in.From, Snapshot: in.Snapshot}}
	if r.TTL, err = TTL(in.TTL).duration(); err != nil {
		return r, err
	}
	var source sandbox.Sandbox
	if in.From == "" && in.Snapshot != "" {
		return r, huma.Error422UnprocessableEntity("a snapshot needs from, the id of its sandbox")
	}
	if in.From != "" {
		if source, err = s.sandboxFor(ctx, who(ctx), in.From, auth.CopySandbox); err != nil {
			return r, err
		}
	}
	r.Course, err = who(ctx).courseFor(cmp.Or(in.Course, source.Course))
	return r, err
}

func (s *server) readRoster(w http.ResponseWriter, r *http.Request) (*dataset.Class, error) {
	file, err := io.ReadAll(steadyBody{r.Body, http.NewResponseController(w)})
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, errTooLarge(tooLarge.Limit)
	}
	if err != nil {
		return nil, huma.Error400BadRequest("the roster did not arrive whole")
	}
	// A workbook unpacks to many times its size, as a dataset does.
	release, err := acquire(r.Context(), s.loadings, 1, "uploads")
	if err != nil {
		return nil, err
	}
	defer release()
	class, err := dataset.Roster(bytes.NewReader(file))
	if err != nil {
		return nil, huma.Error422UnprocessableEntity(err.Error())
	}
	return class, nil
}

func (s *server) describeEnrolment(ctx context.Context, in *rosterInput, class *dataset.Class, enrolled []sandbox.Enrolled) (_ *Enrolment, err error) {
	out, sandboxes := &Enrolment{Learners: len(enrolled), Notes: append([]string{}, class.Notes...)}, make([]Sandbox, len(enrolled))
	for i, e := range enrolled {
		sandboxes[i] = s.describe(ctx, e.Sandbox)
		if e.Created {
			out.Created++
		} else if in.From != "" {
			out.Kept = append(out.Kept, e.Learner)
		}
	}
	if in.Sandboxes {
		out.Sandboxes = sandboxes
	}
	out.Logins, err = loginsCSV(class, sandboxes)
	return out, err
}
