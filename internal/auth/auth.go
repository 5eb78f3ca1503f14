// Package auth says who is calling, and what they may do. It is the only place
// where that is decided, and whatever its table does not grant is denied.
package auth

import (
	"errors"
	"slices"

	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// The kinds of error, whose texts are fit to show to a client.
var (
	ErrUnknownToken = errors.New("the token is wrong or was withdrawn, or its sandbox is gone")
	ErrDenied       = errors.New("denied")
)

// A Role is a kind of token.
type Role string

// The roles. An instructor's and an assistant's token are for one course, and a learner's and a tutor's for one sandbox.
const (
	Admin      Role = "admin"
	Instructor Role = "instructor"
	Assistant  Role = "assistant"
	Learner    Role = "learner"
	Tutor      Role = "tutor"
)

// An Action is something that takes a right.
type Action uint8

// The actions. Nobody may take the zero Action.
const (
	// Identify is what reveals nothing of anyone else.
	Identify Action = iota + 1

	// ViewSandbox reads what is kept about a sandbox, and UseSandbox runs statements in it.
	ViewSandbox
	UseSandbox
	// WriteFiles saves and deletes its scripts.
	WriteFiles
	// ManageConnections lists and ends its connections, whoever made them.
	ManageConnections
	// UseOwnSandbox is UseSandbox where only the token says which sandbox is meant.
	UseOwnSandbox
	// ResetSandbox also deletes it, and takes, restores and deletes its snapshots.
	ResetSandbox
	// SeeCredentials shows a sandbox's password and token, which outlive the token that saw them.
	SeeCredentials
	// ManageTutors issues, lists and withdraws its tutors' tokens, which outlive it too.
	ManageTutors
	Submit
	// CopySandbox makes a staff copy, with the profile of its source.
	CopySandbox
	// ManageSandbox makes one for a learner, or changes its settings or credentials.
	ManageSandbox

	ViewCourse
	ManageCourse
	// Operate is what concerns the whole gate.
	Operate
)

// Roles returns those that may take the action, each within its own course or sandbox.
func (a Action) Roles() []Role {
	switch a {
	case Identify, ViewSandbox, UseSandbox, WriteFiles:
		return []Role{Admin, Instructor, Assistant, Learner, Tutor}
	case UseOwnSandbox:
		return []Role{Learner, Tutor}
	case ManageConnections, ResetSandbox:
		return []Role{Admin, Instructor, Assistant, Learner}
	case SeeCredentials, ManageTutors:
		return []Role{Admin, Instructor, Learner}
	case Submit:
		return []Role{Learner}
	case CopySandbox, ViewCourse:
		return []Role{Admin, Instructor, Assistant}
	case ManageSandbox, ManageCourse:
		return []Role{Admin, Instructor}
	case Operate:
		return []Role{Admin}
	}
	return nil
}

// A Principal is whoever showed a token. The zero Principal may do nothing.
type Principal struct {
	// Token has only a Role and a Course if it is a learner's.
	Token
	// Sandbox is the one that a learner's or a tutor's token is for.
	Sandbox sandbox.Sandbox
	// ReadOnly is set for a tutor who may change nothing. Package run holds their statements to that.
	ReadOnly bool
}

// hasSandbox reports whether the token is for one sandbox, and not one of the staff's.
func (p Principal) hasSandbox() bool { return p.Role == Learner || p.Role == Tutor }

func deny(format string, args ...any) error { return sandbox.Errorf(ErrDenied, format, args...) }

// May gives ErrDenied unless the principal's role can take the action somewhere.
func (p Principal) May(a Action) error {
	switch roles := a.Roles(); {
	case p.ReadOnly && a == WriteFiles:
		return deny("this token may only read")
	case slices.Contains(roles, p.Role):
		return nil
	case a == UseOwnSandbox:
		return deny("this needs a sandbox's own token or a tutor token, since a staff token is for no one sandbox")
	case p.Role == Tutor:
		return deny("a tutor's token cannot do this; it can only look at its sandbox and run statements there")
	case slices.Contains(roles, Assistant):
		return deny("this needs the admin token, or that of the course's instructor or assistant")
	case slices.Contains(roles, Instructor):
		return deny("this needs the admin token, or that of the course's instructor")
	case slices.Contains(roles, Admin):
		return deny("this needs the admin token")
	}
	return deny("only the learner can do this, with the sandbox's own token")
}

// MayIn is May for a course. The empty one stands for what is in no course, or in all.
func (p Principal) MayIn(course string, a Action) error {
	if err := p.May(a); err != nil {
		return err
	}
	if p.Role != Admin && (p.hasSandbox() || course == "" || course != p.Course) {
		return deny("the token is only for course %q", p.Course)
	}
	return nil
}

// MayOn is May for a sandbox. Pass the zero Sandbox for one that does not exist: all but an
// admin are then told the same as for one that is not theirs.
func (p Principal) MayOn(sb sandbox.Sandbox, a Action) error {
	switch err := p.May(a); {
	case err != nil:
		return err
	case p.hasSandbox() && (sb.ID == "" || sb.ID != p.Sandbox.ID):
		return deny("the token is for another sandbox")
	case !p.hasSandbox() && p.MayIn(sb.Course, a) != nil:
		return deny("course %q has no such sandbox", p.Course)
	case p.Role == Assistant && a == ResetSandbox && !sb.StaffCopy:
		return deny("an assistant can do this only to a copy of a learner's sandbox")
	case a == Submit && sb.StaffCopy:
		return deny("this sandbox is a copy for the course's staff, and cannot submit")
	}
	return nil
}

// MayUse gives ErrDenied unless staff may see a dataset and run queries on it.
// A hidden one that all courses share belongs to the admin.
func (p Principal) MayUse(d sandbox.Dataset) error {
	if d.Course == "" && !d.Hidden {
		return p.May(ViewCourse)
	}
	if p.MayIn(d.Course, ViewCourse) != nil {
		return deny("dataset %q is hidden from course %q; add one to the course", d.Name, p.Course)
	}
	return nil
}

// MayManage gives ErrDenied unless the principal may issue, replace and withdraw a token.
// An instructor's reach is their own assistants, so no token yields a stronger one.
func (p Principal) MayManage(t Token) error {
	if p.Role != Admin && (p.MayIn(t.Course, ManageCourse) != nil || t.Role != Assistant) {
		return deny("this needs the admin token; an instructor manages only the tokens of their course's assistants")
	}
	return nil
}

// Actor returns how the life cycle treats the principal.
func (p Principal) Actor() sandbox.Actor {
	if p.May(ViewCourse) == nil {
		return sandbox.Staff
	}
	return sandbox.Learner
}
