package sandbox

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxPath = 200

// ErrPathRefused is the kind of ErrInvalid of a path that tries to leave the workspace or to hide in it.
var ErrPathRefused = Errorf(ErrInvalid, "the path is refused")

var absolute = regexp.MustCompile(`^([/~]|[A-Za-z]:|[A-Za-z]+:/)`)

// CleanPath returns the one spelling of a path in a workspace, or "" for the top folder. No path
// ever reaches a file system here, but a platform may export a workspace to one.
func CleanPath(written string) (string, error) {
	refuse := func(why string) (string, error) {
		return "", Errorf(ErrPathRefused, "The path %.100q %s. Use a path inside the workspace, such as week1/joins.sql.", written, why)
	}
	name := strings.TrimSpace(strings.ReplaceAll(written, `\`, "/"))
	if absolute.MatchString(name) {
		return refuse("is absolute")
	}
	if strings.ContainsFunc(written, func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }) {
		return refuse("holds a control character")
	}
	if len(name) > maxPath {
		return "", Errorf(ErrInvalid, "A path may have at most %d bytes.", maxPath)
	}
	if !utf8.ValidString(name) {
		return "", Errorf(ErrInvalid, "The path %q is not UTF-8 text.", name)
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

// Inside returns a file's path from a folder, if it is in it.
func Inside(folder, file string) (string, bool) {
	if folder == "" {
		return file, true
	}
	return strings.CutPrefix(file, folder+"/")
}

// checkBeside gives ErrInvalid if a file at path and one at other would make one name both a file and a folder.
func checkBeside(path, other string) error {
	if _, isFolder := Inside(path, other); isFolder {
		return Errorf(ErrInvalid, "%q is a folder.", path)
	}
	if _, underFile := Inside(other, path); underFile {
		return Errorf(ErrInvalid, "%q is a file, not a folder.", other)
	}
	return nil
}
