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

// maxTutorTokens bounds those of one sandbox.
const maxTutorTokens = 50

var tutorTokenID = regexp.MustCompile(`^tt[a-z2-7]{16}$`)

// A TutorToken is what is known of a tutor's token, other than its secret.
type TutorToken struct {
	ID        string    `json:"id"`
	Name      string    `json:"name" doc:"The sandbox's history and the audit log name the tutor by this."`
	ReadOnly  bool      `json:"read_only" doc:"Whether it can change neither the data nor the saved scripts."`
	CreatedBy string    `json:"created_by,omitempty" doc:"The name of the staff token that issued it, unless the learner did."`
	CreatedAt time.Time `json:"created_at"`
}

// An IssuedTutorToken is a TutorToken with its secret.
type IssuedTutorToken struct {
	TutorToken
	Secret string `json:"token" doc:"It is shown only now. It works until it is withdrawn, or its sandbox is rotated or deleted."`
}

func tutorToken(r registry.TutorToken) TutorToken {
	return TutorToken{r.ID, r.Name, r.ReadOnly, r.CreatedBy, time.UnixMilli(r.CreatedAt).UTC()}
}

func (t *Tokens) authenticateTutor(ctx context.Context, id, secret string) (Principal, error) {
	record, err := t.Registry.TutorToken(ctx, id)
	if err != nil {
		return Principal{}, orUnknown(err)
	}
	sb, err := t.Manager.Get(ctx, record.Sandbox)
	if err != nil {
		return Principal{}, orUnknown(err)
	}
	if !hmac.Equal([]byte(secret), []byte(t.Manager.Key.TutorToken(id, sb.Token))) {
		return Principal{}, ErrUnknownToken
	}
	known := tutorToken(record)
	token := Token{ID: id, Name: known.Name, Role: Tutor, Course: sb.Course, CreatedBy: known.CreatedBy, CreatedAt: known.CreatedAt}
	return Principal{token, sb, known.ReadOnly}, nil
}

// IssueTutor makes a tutor's token for a sandbox. Its name defaults to "tutor".
func (t *Tokens) IssueTutor(ctx context.Context, by Principal, sb sandbox.Sandbox, name string, readOnly bool) (IssuedTutorToken, error) {
	record := registry.TutorToken{
		ID: "tt" + strings.ToLower(rand.Text()[:16]), Sandbox: sb.ID, Name: cmp.Or(name, string(Tutor)), ReadOnly: readOnly,
		CreatedBy: by.Name, CreatedAt: time.Now().UnixMilli(),
	}
	if err := cmp.Or(by.MayOn(sb, ManageTutors), sandbox.CheckText("name", record.Name, false)); err != nil {
		return IssuedTutorToken{}, err
	}
	err := t.Registry.AddTutorToken(ctx, record, maxTutorTokens)
	if errors.Is(err, registry.ErrNotFound) {
		err = sandbox.Errorf(sandbox.ErrConflict, "the sandbox has %d tutor tokens already; withdraw some first", maxTutorTokens)
	}
	if err != nil {
		return IssuedTutorToken{}, err
	}
	return IssuedTutorToken{tutorToken(record), t.Manager.Key.TutorToken(record.ID, sb.Token)}, nil
}

// Tutors returns a sandbox's tutor tokens, oldest first.
func (t *Tokens) Tutors(ctx context.Context, sb sandbox.Sandbox) ([]TutorToken, error) {
	records, err := t.Registry.TutorTokens(ctx, sb.ID)
	tokens := make([]TutorToken, len(records))
	for i, record := range records {
		tokens[i] = tutorToken(record)
	}
	return tokens, err
}

// WithdrawTutor ends one of a sandbox's tutor tokens.
func (t *Tokens) WithdrawTutor(ctx context.Context, sb sandbox.Sandbox, id string) error {
	if !tutorTokenID.MatchString(id) {
		return orNoToken(registry.ErrNotFound)
	}
	if err := t.Registry.DeleteTutorToken(ctx, sb.ID, id); err != nil {
		return orNoToken(err)
	}
	t.Ended(ctx, id)
	return nil
}
