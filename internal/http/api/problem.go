package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/dataset"
	"github.com/sqlgate/sqlgate/internal/grade"
	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/internal/run"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

const (
	maxProblemDetails = 5
	ownFault          = "the gate could not do this; its log says why"
)

// problem turns an error into what a client may see of it. The text of an error
// of no known kind can hold a path or an upstream's address, so it is only logged.
func (s *server) problem(ctx context.Context, err error) *huma.ErrorModel {
	if shown, ok := errors.AsType[*huma.ErrorModel](err); ok {
		return shown
	}
	status, detail := http.StatusInternalServerError, err.Error()
	_, inFiles := errors.AsType[*dataset.Error](err)
	_, inExercise := errors.AsType[*grade.ExerciseError](err)
	switch {
	case errors.Is(err, registry.ErrUnavailable):
		s.outages.Do(func() { s.Log.Warn("HTTP requests are failing", "error", err) })
		status, detail = http.StatusServiceUnavailable, "the gate's registry is not available; try again in a moment"
	case errors.Is(err, auth.ErrUnknownToken):
		status = http.StatusUnauthorized
	case errors.Is(err, auth.ErrDenied), errors.Is(err, run.ErrDenied):
		status = http.StatusForbidden
	case inFiles, inExercise, errors.Is(err, sandbox.ErrInvalid):
		status = http.StatusUnprocessableEntity
	case errors.Is(err, sandbox.ErrNotFound):
		status = http.StatusNotFound
	case errors.Is(err, sandbox.ErrConflict), errors.Is(err, sandbox.ErrFrozen), errors.Is(err, run.ErrConflict):
		status = http.StatusConflict
	case errors.Is(err, sandbox.ErrChanged):
		status = http.StatusPreconditionFailed
	case errors.Is(err, run.ErrSessionEnded):
		status = http.StatusGone
	case errors.Is(err, sandbox.ErrBusy), errors.Is(err, sandbox.ErrUnavailable), errors.Is(err, run.ErrBusy):
		status = http.StatusServiceUnavailable
	case ctx.Err() != nil:
		status, detail = http.StatusServiceUnavailable, "the request was cancelled"
	default:
		s.Log.Error("an HTTP request failed", "error", err)
		detail = ownFault
	}
	return &huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: detail}
}

// refuse answers a request that does not reach its handler.
func (s *server) refuse(ctx huma.Context, err error) {
	p := s.problem(ctx.Context(), err)
	_ = huma.WriteErr(s.huma, ctx, p.Status, p.Detail) // A client that has gone needs no answer.
}

// unrouted answers a request that fits no route, which the mux would do in plain text.
func (s *server) unrouted(mux *http.ServeMux) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var allowed []string
		other := r.Clone(r.Context())
		for _, other.Method = range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
			if _, pattern := mux.Handler(other); pattern != r.Pattern {
				allowed = append(allowed, other.Method)
			}
		}
		err := huma.Error404NotFound("there is no such route; /openapi.json lists those there are")
		if methods := strings.Join(allowed, ", "); methods != "" {
			w.Header().Set("Allow", methods)
			err = huma.Error405MethodNotAllowed("this route takes only " + methods)
		}
		s.refuse(humago.NewContext(&huma.Operation{}, r, w), err)
	}
}

// survive answers a panic, which the HTTP server would log only among its debug lines.
func (s *server) survive(ctx huma.Context) {
	if cause := recover(); cause != nil {
		s.Log.Error("an HTTP request failed", "panic", cause, "stack", string(debug.Stack()))
		s.refuse(ctx, huma.Error500InternalServerError(ownFault))
	}
}

// shortenProblem gives every problem its headers and one telling sentence. It drops
// the values that validation echoes, each of which can be the whole body.
func shortenProblem(ctx huma.Context, _ string, answer any) (any, error) {
	p, ok := answer.(*huma.ErrorModel)
	if !ok {
		return answer, nil
	}
	switch p.Status {
	case http.StatusUnauthorized:
		ctx.SetHeader("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable:
		ctx.SetHeader("Retry-After", "2")
	}
	p.Errors = p.Errors[:min(len(p.Errors), maxProblemDetails)]
	var causes []string
	for _, e := range p.Errors {
		e.Value, e.Location, e.Message = nil, fmt.Sprintf("%.100s", e.Location), fmt.Sprintf("%.200s", e.Message)
		causes = append(causes, strings.TrimPrefix(e.Location+": "+e.Message, ": "))
	}
	if len(causes) > 0 {
		p.Detail = strings.Join(causes, "; ")
	}
	return p, nil
}
