package tutor

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

const (
	maxPath    = 200
	maxMatches = 100
)

var absolute = regexp.MustCompile(`^([/~]|[A-Za-z]:|[A-Za-z]+:/)`)

// cleanPath returns a path's one spelling, or "" for the top folder. No path ever
// reaches a file system here, but a platform may export a workspace to one.
func cleanPath(written string) (string, error) {
	refuse := func(why string) (string, error) {
		return "", failure(PathRefused, "The path %.100q %s. Use a path inside the workspace, such as week1/joins.sql.", written, why)
	}
	name := strings.TrimSpace(strings.ReplaceAll(written, `\`, "/"))
	if absolute.MatchString(name) {
		return refuse("is absolute")
	}
	if strings.ContainsFunc(written, func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }) {
		return refuse("holds a control character")
	}
	if len(name) > maxPath {
		return "", failure(InvalidArguments, "A path may have at most %d bytes.", maxPath)
	}
	var parts []string
	for part := range strings.SplitSeq(name, "/") {
		switch part = strings.TrimSpace(part); {
		case part == "..":
			return refuse("goes through a parent folder")
		case part == "" || part == ".":
		case part[0] == '.':
			return refuse("is hidden")
		default:
			parts = append(parts, part)
		}
	}
	name = strings.Join(parts, "/")
	if absolute.MatchString(name) {
		return refuse("is absolute")
	}
	return name, nil
}

// inside returns a file's path from a folder, if it is in it.
func inside(folder, file string) (string, bool) {
	if folder == "" {
		return file, true
	}
	return strings.CutPrefix(file, folder+"/")
}

func noFile(name string) error {
	return failure(NotFound, "There is no file %q. list_directory shows those there are.", name)
}

func orFrozen(err error) error {
	if errors.Is(err, sandbox.ErrFrozen) {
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
	if c.path == "" {
		return "", failure(InvalidArguments, "The path must name a file.")
	}
	files, err := c.Manager.Files(ctx, c.caller.Sandbox)
	if err != nil {
		return "", err
	}
	for _, f := range files {
		if _, isFolder := inside(c.path, f.Path); isFolder {
			return "", failure(InvalidArguments, "%q is a folder.", c.path)
		}
		if _, underFile := inside(f.Path, c.path); underFile {
			return "", failure(InvalidArguments, "%q is a file, not a folder.", f.Path)
		}
	}
	err = orFrozen(c.Manager.WriteFile(ctx, c.caller.Sandbox, c.path, c.content))
	if errors.Is(err, sandbox.ErrConflict) {
		return "", failure(QuotaExceeded, "The file was not saved: %v.", err)
	}
	return "Saved " + c.path + ".", err
}

func deleteFile(ctx context.Context, c call) (string, error) {
	err := orFrozen(c.Manager.DeleteFile(ctx, c.caller.Sandbox, c.path))
	if errors.Is(err, sandbox.ErrNotFound) {
		return "", noFile(c.path)
	}
	return "Deleted " + c.path + ".", err
}

// filesAt returns the file with the path, or those in the folder with it.
func filesAt(ctx context.Context, c call, name string) ([]sandbox.File, error) {
	files, err := c.Manager.Files(ctx, c.caller.Sandbox)
	files = slices.DeleteFunc(files, func(f sandbox.File) bool {
		_, within := inside(name, f.Path)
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
		rest, within := inside(c.path, f.Path)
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
