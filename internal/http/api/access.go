package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/google/uuid"

	"github.com/sqlgate/sqlgate/internal/audit"
	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/run"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// A caller is who made a request, and what the request has turned out to be about.
type caller struct {
	auth.Principal
	address string
	action  auth.Action

	// target is the sandbox that the path or the token names, or that the request made.
	target sandbox.Sandbox
	// subject is the course, learner or token that the audit log names beside it.
	subject struct{ course, learner, token string }

	// delay is how long the gate took to admit the request, and yield gives up its turn early.
	delay time.Duration
	yield func()
}

type callerKey struct{}

func who(ctx context.Context) *caller { return ctx.Value(callerKey{}).(*caller) }

// callerOf returns whom a request's queries run for. Its sandbox is the one that the path names, if it names one.
func callerOf(ctx context.Context) run.Caller {
	c := who(ctx)
	caller := run.Caller{Sandbox: c.target, Address: c.address, ReadOnly: c.ReadOnly}
	switch {
	case c.Role == auth.Tutor:
		caller.Tutor, caller.TokenID = c.Name, c.ID
	// Outside courses the first admin is a platform, which acts for its learners.
	case c.ID != auth.FirstAdmin || c.target.Course != "":
		caller.Staff, caller.TokenID = c.Name, c.ID
	}
	return caller
}

// courseFor checks the route's action on the course that a request names, and returns it. The default is the caller's own.
func (c *caller) courseFor(named string) (string, error) {
	course := cmp.Or(named, c.Course)
	if err := cmp.Or(c.MayIn(course, c.action), sandbox.CheckCourse(course)); err != nil {
		return "", err
	}
	c.subject.course = course
	return course, nil
}

// SandboxPath declares the id that admit checks.
type SandboxPath struct {
	ID string `path:"id" format:"uuid" doc:"The sandbox's id."`
}

// CoursePath declares the course that admit checks.
type CoursePath struct {
	Course string `path:"course" example:"db101"`
}

// CourseQuery declares a course for courseFor.
type CourseQuery struct {
	Course string `query:"course" doc:"The default is the token's own course, if it has one."`
}

// security lists, for the OpenAPI document, the tokens that may take an action.
func security(action auth.Action) (schemes []map[string][]string) {
	for _, role := range action.Roles() {
		name := string(role)
		if role == auth.Learner {
			name = "sandbox"
		}
		schemes = append(schemes, map[string][]string{name: {}})
	}
	return schemes
}

// admit checks a request's token and finds room for it, before any of its body is read.
func (s *server) admit(r route) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		request, w := humago.Unwrap(ctx)
		c, arrived := &caller{action: r.action, yield: func() {}}, time.Now()
		defer func() { s.auditStaff(c, r, ctx.Status()) }()
		defer s.survive(ctx)
		if err := s.authorize(request, c); err != nil {
			s.refuse(ctx, err)
			return
		}
		if c.target.ID != "" && r.waits(request) {
			turn, err := s.Runner.Scheduler.Requests.Wait(ctx.Context(), c.target.ID)
			if err != nil {
				s.refuse(ctx, err)
				return
			}
			c.yield = sync.OnceFunc(turn.Release)
			defer c.yield()
		}
		release, err := s.admitBody(w, request, r.body)
		if err != nil {
			s.refuse(ctx, err)
			return
		}
		defer release()
		defer keepConnection(ctx.Context())()
		c.delay = time.Since(arrived)
		next(huma.WithValue(ctx, callerKey{}, c))
	}
}

func (s *server) authenticate(r *http.Request, c *caller) (err error) {
	c.address, _, _ = net.SplitHostPort(r.RemoteAddr) // A TCP address always splits.
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	if token == "" || !strings.EqualFold(scheme, "Bearer") {
		return huma.Error401Unauthorized("send a token in the header Authorization: Bearer TOKEN")
	}
	c.Principal, err = s.Tokens.Authenticate(r.Context(), token)
	if errors.Is(err, auth.ErrUnknownToken) {
		s.wrongToken(r.Context(), c.address)
	}
	return err
}

// authorize checks the route's action on the sandbox or the course that the path names.
func (s *server) authorize(r *http.Request, c *caller) (err error) {
	if err := s.authenticate(r, c); err != nil {
		return err
	}
	if err := c.May(c.action); err != nil {
		return err
	}
	if c.action == auth.UseOwnSandbox {
		c.target = c.Sandbox
		return nil
	}
	if course := r.PathValue("course"); course != "" {
		c.subject.learner = fmt.Sprintf("%.200s", r.PathValue("learner"))
		_, err = c.courseFor(course)
		return err
	}
	if !strings.Contains(r.Pattern, "/v1/sandboxes/{id}") {
		return nil
	}
	id, err := uuid.Parse(r.PathValue("id"))
	if err != nil {
		return huma.Error400BadRequest("a sandbox's id must be a UUID, as in the list of sandboxes, and not its learner's id")
	}
	c.target, err = s.sandboxFor(r.Context(), c, id.String(), c.action)
	return err
}

// sandboxFor returns a sandbox on which the caller may take an action.
func (s *server) sandboxFor(ctx context.Context, c *caller, id string, action auth.Action) (sb sandbox.Sandbox, err error) {
	if id == c.Sandbox.ID {
		sb = c.Sandbox
	} else if sb, err = s.Manager.Get(ctx, id); err != nil && !errors.Is(err, sandbox.ErrNotFound) {
		return sb, err
	}
	if denied := c.MayOn(sb, action); denied != nil {
		return sandbox.Sandbox{}, denied
	}
	return sb, err
}

// auditStaff records what a staff token asked for, whether or not it was allowed. It leaves out the
// first admin's requests that concern no course or token, since those are a platform's everyday traffic.
func (s *server) auditStaff(c *caller, r route, status int) {
	course := cmp.Or(c.target.Course, c.subject.course, c.Course)
	if c.ID == "" || c.Role == auth.Tutor || r.action == auth.Identify || c.ID == auth.FirstAdmin && course == "" && c.subject.token == "" {
		return
	}
	s.Audit.Record(audit.Entry{
		Event: audit.StaffRequest, Staff: c.Name, StaffToken: c.ID, Action: r.id, Status: cmp.Or(status, http.StatusOK), Client: c.address,
		Course: course, Sandbox: c.target.ID, Learner: cmp.Or(c.target.Learner, c.subject.learner), Token: c.subject.token,
	})
}
