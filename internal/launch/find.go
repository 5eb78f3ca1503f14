package launch

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const toolsDir = ".tools"

// MissingError says that a program is not installed, and how to get it.
type MissingError struct {
	Program  string
	HowToGet string
}

func (e *MissingError) Error() string {
	return fmt.Sprintf("%s was not found: %s (or set %s to its path)", e.Program, e.HowToGet, override(e.Program))
}

func override(program string) string {
	return "SQLGATE_" + strings.ToUpper(strings.ReplaceAll(program, "-", "_")) + "_BIN"
}

// Find returns the absolute path of a program, or a *MissingError. A variable
// such as SQLGATE_REDIS_SERVER_BIN comes first, then PATH, then .tools/bin of
// the checkout, then the directories where Debian keeps servers off PATH.
func Find(name, howToGet string) (string, error) {
	if chosen := os.Getenv(override(name)); chosen != "" {
		path, err := search(chosen)
		if err != nil {
			return "", fmt.Errorf("%s: %w", override(name), err)
		}
		return path, nil
	}
	path, err := search(name)
	if err != nil {
		return "", &MissingError{Program: name, HowToGet: howToGet}
	}
	return path, nil
}

func search(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil && filepath.Base(name) == name {
		for _, dir := range otherDirs() {
			if found, missing := exec.LookPath(filepath.Join(dir, name)); missing == nil {
				path, err = found, nil
				break
			}
		}
	}
	if err != nil {
		return "", err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	// The last link stays: redis-server decides what it is by its own name.
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}

func otherDirs() []string {
	var dirs []string
	if self, err := os.Executable(); err == nil {
		dirs = append(dirs, checkoutTools(filepath.Dir(self))...)
	}
	if cwd, err := os.Getwd(); err == nil {
		dirs = append(dirs, checkoutTools(cwd)...)
	}
	postgres, _ := filepath.Glob("/usr/lib/postgresql/[1-9][0-9]/bin") // the pattern is well formed
	slices.Reverse(postgres)
	return append(append(dirs, postgres...), "/usr/sbin")
}

// checkoutTools returns .tools/bin of the checkout that holds dir, if any. Only
// a directory that others cannot write to counts, so that /tmp/.tools never does.
func checkoutTools(dir string) []string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err != nil {
			continue
		}
		if info, err := os.Stat(dir); err == nil && info.Mode().Perm()&0o002 == 0 {
			return []string{filepath.Join(dir, toolsDir, "bin")}
		}
	}
	return nil
}
