package tutor

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/run"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

const maxMatches = 100

// CleanPath is sandbox.CleanPath, and audits a path that it refuses.
func (s *Service) CleanPath(caller run.Caller, written string) (string, error) {
	path, err := sandbox.CleanPath(written)
	if errors.Is(err, sandbox.ErrPathRefused) {
		call{Service: s, caller: caller}.recordRefusal("workspace.path", written)
	}
	return path, err
}

func noFile(name string) error {
	return failure(NotFound, "There is no file %q. list_directory shows those there are.", name)
}

// fileFailure turns what the workspace refuses into a failure of the tool.
func fileFailure(err error) error {
	switch {
	case errors.Is(err, sandbox.ErrPathRefused):
		return failure(PathRefused, "%v", err)
	case errors.Is(err, sandbox.ErrInvalid):
		return failure(InvalidArguments, "%v", err)
	case errors.Is(err, sandbox.ErrConflict):
		return failure(QuotaExceeded, "The file was not saved: %v.", err)
	case errors.Is(err, sandbox.ErrFrozen):
		return failure(string(query.Blocked), "Nothing was changed, because %v.", err)
	}
	return err
}

func readFile(ctx context.Context, c call) (string, error) {
	files, err := c.Manager.Files(ctx, c.caller.Sandbox)
	if err != nil {
		return "", err
	}
	for _, f := range files {
		if f.Path == c.path {
			return f.Content, nil
		}
	}
	return "", noFile(c.path)
}

func writeFile(ctx context.Context, c call) (string, error) {
	if err := c.Manager.WriteFile(ctx, c.caller.Sandbox, c.path, c.content); err != nil {
		return "", fileFailure(err)
	}
	return "Saved " + c.path + ".", nil
}

func deleteFile(ctx context.Context, c call) (string, error) {
	err := fileFailure(c.Manager.DeleteFile(ctx, c.caller.Sandbox, c.path))
	if errors.Is(err, sandbox.ErrNotFound) {
		return "", noFile(c.path)
	}
	return "Deleted " + c.path + ".", err
}

// filesAt returns the file with the path, or those in the folder with it.
func filesAt(ctx context.Context, c call, name string) ([]sandbox.File, error) {
	files, err := c.Manager.Files(ctx, c.caller.Sandbox)
	files = slices.DeleteFunc(files, func(f sandbox.File) bool {
		_, within := sandbox.Inside(name, f.Path)
		return !within && f.Path != name
	})
	if err == nil && len(files) == 0 && name != "" {
		err = failure(NotFound, "There is no folder %q.", name)
	}
	return files, err
}

func listDirectory(ctx context.Context, c call) (string, error) {
	files, err := filesAt(ctx, c, c.path)
	var names []string
	for _, f := range files {
		rest, within := sandbox.Inside(c.path, f.Path)
		if !within {
			return "", failure(InvalidArguments, "%q is a file, not a folder. read_file shows its text.", f.Path)
		}
		names = append(names, strings.SplitAfterN(rest, "/", 2)[0])
	}
	return strings.Join(slices.Compact(names), "\n"), err
}

// endsLike reports whether a glob matches a file's name, with or without folders before it.
func endsLike(file, glob string) bool {
	glob = strings.TrimPrefix(glob, "**/")
	for more := true; more; _, file, more = strings.Cut(file, "/") {
		if matched, _ := path.Match(glob, file); matched { // Text that is no glob matches nothing.
			return true
		}
	}
	return false
}

// searchFiles takes its pattern literally, since SQL is full of * ( and ).
func searchFiles(ctx context.Context, c call) (string, error) {
	files, err := filesAt(ctx, c, c.path)
	pattern := strings.ToLower(c.pattern)
	var matches []string
	for _, f := range files {
		if endsLike(strings.ToLower(f.Path), pattern) {
			matches = append(matches, f.Path)
		}
		number := 0
		for line := range strings.Lines(f.Content) {
			if number++; len(matches) <= maxMatches && strings.Contains(strings.ToLower(line), pattern) {
				matches = append(matches, fmt.Sprintf("%s:%d: %.200s", f.Path, number, strings.TrimSpace(line)))
			}
		}
	}
	if len(matches) > maxMatches {
		matches = append(matches[:maxMatches], "(more matches were left out)")
	}
	return strings.Join(matches, "\n"), err
}
