package registry

import "context"

// A TutorToken records a token with which a tutor acts on one sandbox.
type TutorToken struct {
	ID, Sandbox, Name string
	ReadOnly          bool
	CreatedBy         string
	CreatedAt         int64
}

const selectTutorTokens = `SELECT id, sandbox, name, read_only, created_by, created_at FROM tutor_tokens WHERE `

func (t *TutorToken) fields() []any {
	return []any{&t.ID, &t.Sandbox, &t.Name, &t.ReadOnly, &t.CreatedBy, &t.CreatedAt}
}

// AddTutorToken gives ErrNotFound if the token's sandbox is gone, or has as many as limit already.
func (r *Registry) AddTutorToken(ctx context.Context, t TutorToken, limit int) error {
	return change(ctx, r.writes, `INSERT INTO tutor_tokens SELECT $1, id, $3, $4, $5, $6 FROM sandboxes
		WHERE id = $2 AND (SELECT count(*) FROM tutor_tokens WHERE sandbox = $2) < $7`,
		t.ID, t.Sandbox, t.Name, t.ReadOnly, t.CreatedBy, t.CreatedAt, limit)
}

// TutorToken returns the token with the id.
func (r *Registry) TutorToken(ctx context.Context, id string) (TutorToken, error) {
	return first(ctx, r.reads, (*TutorToken).fields, selectTutorTokens+`id = $1`, id)
}

// TutorTokens returns a sandbox's, oldest first.
func (r *Registry) TutorTokens(ctx context.Context, sandbox string) ([]TutorToken, error) {
	return all(ctx, r.reads, (*TutorToken).fields, selectTutorTokens+`sandbox = $1 ORDER BY created_at, id`, sandbox)
}

// DeleteTutorToken forgets one of a sandbox's.
func (r *Registry) DeleteTutorToken(ctx context.Context, sandbox, id string) error {
	return change(ctx, r.writes, `DELETE FROM tutor_tokens WHERE sandbox = $1 AND id = $2`, sandbox, id)
}
