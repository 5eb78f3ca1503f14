package registry

import (
	"context"
	"database/sql"
	"errors"
)

// ErrQuota means that a write would take a sandbox past its quota of files or side databases.
var ErrQuota = errors.New("the quota is used up")

// A File is a script in a sandbox's workspace.
type File struct {
	Path      string
	Content   []byte
	UpdatedAt int64
}

const selectFiles = `SELECT path, content, updated_at FROM files WHERE sandbox = $1`

func (f *File) fields() []any { return []any{&f.Path, &f.Content, &f.UpdatedAt} }

// Files returns a sandbox's whole workspace, which its quota keeps small.
func (r *Registry) Files(ctx context.Context, sandbox string) ([]File, error) {
	return all(ctx, r.reads, (*File).fields, selectFiles, sandbox)
}

// editFiles makes the changes of one workspace take turns, on all gates. edit runs unless admit refuses the files as they are.
func (r *Registry) editFiles(ctx context.Context, sandbox string, admit func([]File) error, edit func(*sql.Tx) error) error {
	return r.transact(ctx, func(tx *sql.Tx) error {
		if err := r.lock(ctx, tx, "files "+sandbox); err != nil {
			return err
		}
		files, err := all(ctx, tx, (*File).fields, selectFiles, sandbox)
		if err != nil {
			return err
		}
		if err := admit(files); err != nil {
			return err
		}
		return edit(tx)
	})
}

// PutFile writes a file, unless admit refuses the workspace as it is, or that would then have more than maxFiles or maxBytes.
func (r *Registry) PutFile(ctx context.Context, sandbox string, f File, maxFiles int, maxBytes int64, admit func([]File) error) error {
	return r.editFiles(ctx, sandbox, admit, func(tx *sql.Tx) error {
		full, err := first(ctx, tx, column[bool], `SELECT count(*) >= $3 OR coalesce(sum(length(content)), 0) > $4
			FROM files WHERE sandbox = $1 AND path <> $2`, sandbox, f.Path, maxFiles, maxBytes-int64(len(f.Content)))
		if err != nil {
			return err
		}
		if full {
			return ErrQuota
		}
		return exec(ctx, tx, `INSERT INTO files VALUES ($1, $2, $3, $4) ON CONFLICT (sandbox, path)
			DO UPDATE SET content = excluded.content, updated_at = excluded.updated_at`, sandbox, f.Path, notNull(f.Content), f.UpdatedAt)
	})
}

// DeleteFile removes a file, unless admit refuses the workspace as it is.
func (r *Registry) DeleteFile(ctx context.Context, sandbox, path string, admit func([]File) error) error {
	return r.editFiles(ctx, sandbox, admit, func(tx *sql.Tx) error {
		return change(ctx, tx, `DELETE FROM files WHERE sandbox = $1 AND path = $2`, sandbox, path)
	})
}
