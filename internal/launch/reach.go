package launch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// needs lists the directories that a program uses, outermost first: the
// server's own, and the installation that the program belongs to.
func (p Place) needs(program string) []string {
	dirs := []string{p.Dir, installation(program)}
	if target, err := filepath.EvalSymlinks(program); err == nil {
		dirs = append(dirs, installation(target))
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func installation(program string) string {
	const tools = "/" + toolsDir + "/"
	if checkout, _, ok := strings.Cut(program, tools); ok {
		return filepath.Join(checkout, toolsDir)
	}
	dir := filepath.Dir(program)
	if base := filepath.Base(dir); base == "bin" || base == "sbin" {
		return filepath.Dir(dir)
	}
	return dir
}

// barrier returns the outermost directory above path that the server's user
// may not pass through, or "".
func (p Place) barrier(path string) (outermost string) {
	for dir := filepath.Dir(path); p.runAs != nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		if err != nil {
			continue
		}
		search := os.FileMode(0o001)
		switch stat := info.Sys().(*syscall.Stat_t); {
		case stat.Uid == p.runAs.Uid:
			search = 0o100
		case stat.Gid == p.runAs.Gid:
			search = 0o010
		}
		if info.Mode()&search == 0 {
			outermost = dir
		}
	}
	return outermost
}

// openWay is the last resort for a server that cannot be given a view of its
// own. The data directory is the gate's to open; no other is.
func (p Place) openWay(dirs []string) error {
	for _, dir := range dirs {
		if p.barrier(dir) == p.dataDir {
			if err := os.Chmod(p.dataDir, 0o711); err != nil {
				return err
			}
		}
		if closed := p.barrier(dir); closed != "" {
			return fmt.Errorf("%s is closed to that user, and %s lies inside it: "+
				"start sqlgate as an ordinary user, move it out of %[1]s, or run chmod o+x %[1]q", closed, dir)
		}
	}
	return nil
}
