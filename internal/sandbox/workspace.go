package sandbox

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/sqlgate/sqlgate/internal/registry"
)

const maxFiles = 200

// A File is a script in a sandbox's workspace. A reset leaves it alone.
type File struct {
	Path    string
	Content string
	// Version is a digest of Content.
	Version   string
	UpdatedAt time.Time
}

func fileOf(f registry.File) File {
	return File{f.Path, string(f.Content), versionOf(f.Content), time.UnixMilli(f.UpdatedAt).UTC()}
}

func versionOf(content []byte) string {
	digest := sha256.Sum256(content)
	return hex.EncodeToString(digest[:16])
}

// Files returns a sandbox's whole workspace, sorted by path.
func (m *Manager) Files(ctx context.Context, sb Sandbox) ([]File, error) {
	records, err := m.Registry.Files(ctx, sb.ID)
	files := make([]File, len(records))
	for i, f := range records {
		files[i] = fileOf(f)
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return files, err
}

// checkThawed looks again, since a request can wait long after its sandbox was looked up.
func (m *Manager) checkThawed(ctx context.Context, sb Sandbox) error {
	record, err := m.find(ctx, sb.ID)
	if err != nil {
		return err
	}
	return Learner.mayChange(record)
}

// WriteFile saves a file over whatever is at its path, which is CleanPath's. Past the quota it gives ErrConflict.
func (m *Manager) WriteFile(ctx context.Context, sb Sandbox, path, content string) error {
	_, err := m.putFile(ctx, sb, path, content, func(registry.File) error { return nil })
	return err
}

// SaveFile is WriteFile that loses nobody's text: it gives ErrChanged if the path holds other content
// than this, unless that has the version replaces. For a new file, replaces is empty.
func (m *Manager) SaveFile(ctx context.Context, sb Sandbox, path, content, replaces string) (File, error) {
	return m.putFile(ctx, sb, path, content, func(stored registry.File) error {
		switch {
		case string(stored.Content) == content:
			return nil
		case replaces == "":
			return Errorf(ErrChanged, "there is already a file %q, so nothing was saved", path)
		}
		return checkVersion(stored, replaces)
	})
}

func checkVersion(stored registry.File, version string) error {
	if versionOf(stored.Content) != version {
		return Errorf(ErrChanged, "%q has been changed since it was read, and was left as it is", stored.Path)
	}
	return nil
}

// putFile calls mayReplace if there is a file at the path.
func (m *Manager) putFile(ctx context.Context, sb Sandbox, path, content string, mayReplace func(registry.File) error) (File, error) {
	if path == "" {
		return File{}, errNoFileName()
	}
	if err := m.checkThawed(ctx, sb); err != nil {
		return File{}, err
	}
	quota, file := m.Config().MaxWorkspace, registry.File{Path: path, Content: []byte(content), UpdatedAt: time.Now().UnixMilli()}
	err := m.Registry.PutFile(ctx, sb.ID, file, maxFiles, quota, func(files []registry.File) error {
		for _, stored := range files {
			if err := checkBeside(path, stored.Path); err != nil {
				return err
			}
		}
		return checkFileAt(files, path, mayReplace)
	})
	if errors.Is(err, registry.ErrQuota) {
		return File{}, Errorf(ErrConflict, "the workspace is limited to %d files and %d bytes (max_workspace); delete or shorten a file first", maxFiles, quota)
	}
	return fileOf(file), err
}

func errNoFileName() error { return Errorf(ErrInvalid, "The path must name a file.") }

func checkFileAt(files []registry.File, path string, check func(registry.File) error) error {
	if i := slices.IndexFunc(files, func(f registry.File) bool { return f.Path == path }); i >= 0 {
		return check(files[i])
	}
	return nil
}

// DeleteFile removes a file.
func (m *Manager) DeleteFile(ctx context.Context, sb Sandbox, path string) error {
	err := m.deleteFile(ctx, sb, path, func(registry.File) error { return nil })
	if errors.Is(err, registry.ErrNotFound) {
		return Errorf(ErrNotFound, "there is no file %.100q", path)
	}
	return err
}

// DeleteVersion removes a file if it still has a version, and otherwise gives ErrChanged. One that is gone already is no error.
func (m *Manager) DeleteVersion(ctx context.Context, sb Sandbox, path, version string) error {
	if path == "" {
		return errNoFileName()
	}
	err := m.deleteFile(ctx, sb, path, func(stored registry.File) error { return checkVersion(stored, version) })
	if errors.Is(err, registry.ErrNotFound) {
		return nil
	}
	return err
}

func (m *Manager) deleteFile(ctx context.Context, sb Sandbox, path string, mayDelete func(registry.File) error) error {
	if err := m.checkThawed(ctx, sb); err != nil {
		return err
	}
	return m.Registry.DeleteFile(ctx, sb.ID, path, func(files []registry.File) error { return checkFileAt(files, path, mayDelete) })
}
