package auth

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// FirstAdmin is the id of the token that every gate has from its start.
const FirstAdmin = "admin"

// maxTokens bounds those of one course.
const maxTokens = 1000

// A sandbox's token has the same form as a staff token, with an id that starts with sg.
var tokenID = regexp.MustCompile(`^(admin|st[a-z2-7]{16})$`)

// A Token is what is known of a staff token, other than its secret.
type Token struct {
	ID        string    `json:"id,omitempty"`
	Name      string    `json:"name,omitempty" doc:"Whose it is. The audit log and a sandbox's history name them by this."`
	Role      Role      `json:"role" enum:"admin,instructor,assistant,learner,tutor"`
	Course    string    `json:"course,omitempty"`
	CreatedBy string    `json:"created_by,omitempty" doc:"The name of the token that issued it."`
	CreatedAt time.Time `json:"created_at,omitzero" required:"false"`
}

// An IssuedToken is a Token with its secret, which is shown once.
type IssuedToken struct {
	Token
	Secret string `json:"token"`
}

// Tokens issues and recognises tokens. Their secrets are derived from the master key, and are not stored.
type Tokens struct {
	Registry *registry.Registry
	Manager  *sandbox.Manager
	// Ended is told the id of each token that stops working through this gate.
	Ended func(ctx context.Context, id string)
}

func (t *Tokens) issued(r registry.Token) IssuedToken {
	token := Token{ID: r.ID, Name: r.Name, Role: Role(r.Role), Course: r.Course, CreatedBy: r.CreatedBy}
	if r.CreatedAt != 0 {
		token.CreatedAt = time.UnixMilli(r.CreatedAt).UTC()
	}
	if r.ID == FirstAdmin && r.Generation == 0 {
		return IssuedToken{token, t.Manager.Key.AdminToken()}
	}
	return IssuedToken{token, t.Manager.Key.StaffToken(r.ID, r.Generation)}
}

// Authenticate returns whose a token is, or ErrUnknownToken.
func (t *Tokens) Authenticate(ctx context.Context, secret string) (Principal, error) {
	id := sandbox.TokenOwner(secret)
	if hmac.Equal([]byte(secret), []byte(t.Manager.Key.AdminToken())) {
		id = FirstAdmin
	}
	if tutorTokenID.MatchString(id) {
		return t.authenticateTutor(ctx, id, secret)
	}
	if !tokenID.MatchString(id) {
		sb, err := t.Manager.ByToken(ctx, secret)
		if err != nil {
			return Principal{}, orUnknown(err)
		}
		return Principal{Token: Token{Role: Learner, Course: sb.Course}, Sandbox: sb}, nil
	}
	record, err := t.Registry.Token(ctx, id)
	if err != nil {
		return Principal{}, orUnknown(err)
	}
	token := t.issued(record)
	if !hmac.Equal([]byte(secret), []byte(token.Secret)) {
		return Principal{}, ErrUnknownToken
	}
	return Principal{Token: token.Token}, nil
}

func orUnknown(err error) error {
	if errors.Is(err, registry.ErrNotFound) || errors.Is(err, sandbox.ErrNotFound) {
		return ErrUnknownToken
	}
	return err
}

// AdminSecret returns the first admin's token as it now is.
func (t *Tokens) AdminSecret(ctx context.Context) (string, error) {
	record, err := t.Registry.Token(ctx, FirstAdmin)
	if err != nil {
		return "", err
	}
	return t.issued(record).Secret, nil
}

// Issue makes a token with the name, role and course of want. The course defaults to the issuer's.
func (t *Tokens) Issue(ctx context.Context, by Principal, want Token) (IssuedToken, error) {
	want.Course = cmp.Or(want.Course, by.Course)
	if err := cmp.Or(by.MayManage(want), want.validate()); err != nil {
		return IssuedToken{}, err
	}
	record := registry.Token{
		ID: "st" + strings.ToLower(rand.Text()[:16]), Name: want.Name, Role: string(want.Role), Course: want.Course,
		CreatedBy: by.Name, CreatedAt: time.Now().UnixMilli(),
	}
	err := t.Registry.AddToken(ctx, record, maxTokens)
	if errors.Is(err, registry.ErrNotFound) {
		err = sandbox.Errorf(sandbox.ErrConflict, "there are %d such tokens already; withdraw some first", maxTokens)
	}
	if err != nil {
		return IssuedToken{}, err
	}
	return t.issued(record), nil
}

func (t Token) validate() error {
	if err := sandbox.CheckText("name", t.Name, false); err != nil {
		return err
	}
	switch {
	case t.Role == Admin && t.Course == "":
		return nil
	case t.Role == Admin:
		return sandbox.Errorf(sandbox.ErrInvalid, "an admin's token is for all courses; leave the course out, or make an instructor's")
	case t.Role != Instructor && t.Role != Assistant:
		return sandbox.Errorf(sandbox.ErrInvalid, "a role is admin, instructor or assistant, which %.40q is not", t.Role)
	case t.Course == "":
		return sandbox.Errorf(sandbox.ErrInvalid, "an %s's token needs a course", t.Role)
	}
	return sandbox.CheckCourse(t.Course)
}

// List returns a course's tokens, or for the empty course all, oldest first.
func (t *Tokens) List(ctx context.Context, course string) ([]Token, error) {
	records, err := t.Registry.Tokens(ctx, course)
	tokens := make([]Token, len(records))
	for i, record := range records {
		tokens[i] = t.issued(record).Token
	}
	return tokens, err
}

// Rotate gives a token a new secret, and the old one stops working.
func (t *Tokens) Rotate(ctx context.Context, by Principal, id string) (IssuedToken, error) {
	if err := t.mayEnd(ctx, by, id); err != nil {
		return IssuedToken{}, err
	}
	record, err := t.Registry.RotateToken(ctx, id)
	if err != nil {
		return IssuedToken{}, orNoToken(err)
	}
	t.Ended(ctx, id)
	return t.issued(record), nil
}

// Withdraw ends a token. That of the first admin is rotated instead, so that a gate always has one.
func (t *Tokens) Withdraw(ctx context.Context, by Principal, id string) error {
	if id == FirstAdmin {
		_, err := t.Rotate(ctx, by, id)
		return err
	}
	if err := t.mayEnd(ctx, by, id); err != nil {
		return err
	}
	if err := t.Registry.DeleteToken(ctx, id); err != nil {
		return orNoToken(err)
	}
	t.Ended(ctx, id)
	return nil
}

func (t *Tokens) mayEnd(ctx context.Context, by Principal, id string) error {
	record, err := registry.Token{}, registry.ErrNotFound
	if tokenID.MatchString(id) {
		record, err = t.Registry.Token(ctx, id)
	}
	if err != nil && !errors.Is(err, registry.ErrNotFound) {
		return err
	}
	return cmp.Or(by.MayManage(t.issued(record).Token), orNoToken(err))
}

func orNoToken(err error) error {
	if errors.Is(err, registry.ErrNotFound) {
		return sandbox.Errorf(sandbox.ErrNotFound, "there is no token with that id")
	}
	return err
}
