package dataset

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	maxArchiveEntries = 10_000
	maxArchiveDepth   = 16
)

// Pack writes files and folders as a tar archive, and returns the entries to
// give Open once it is unpacked. A script takes along the files it includes.
// Hidden files and links that lead out stay behind. The same files give the
// same bytes.
func Pack(w io.Writer, paths []string) (entries []string, err error) {
	p := packer{archive: tar.NewWriter(w), packed: map[string]fs.FileInfo{}}
	for _, given := range paths {
		entry, err := p.add(given, len(paths) == 1)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, p.archive.Close()
}

type packer struct {
	archive *tar.Writer
	packed  map[string]fs.FileInfo
}

func (p packer) add(given string, alone bool) (entry string, err error) {
	info, err := os.Stat(given)
	if err != nil {
		return "", err
	}
	full, err := filepath.Abs(given)
	if err != nil {
		return "", err
	}
	if info.IsDir() && alone {
		return ".", p.addFolder(full, ".")
	}
	if entry, err = cleanPath(filepath.Base(full)); err != nil {
		return "", err
	}
	switch {
	case info.IsDir():
		return entry, p.addFolder(full, entry)
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not an ordinary file; save it as one first", given)
	}
	// A link that the instructor names is theirs to follow.
	if full, err = filepath.EvalSymlinks(full); err != nil {
		return "", err
	}
	return entry, p.addWithIncludes(full, entry)
}

func (p packer) addWithIncludes(full, entry string) error {
	f, err := openFolder(filepath.Dir(full))
	if err != nil {
		return err
	}
	defer f.root.Close()
	base := filepath.Base(full)
	if err := p.addFile(f, base, entry); err != nil {
		return err
	}
	included := map[string]bool{}
	if format, err := f.formatOf(base); err == nil && format == SQL {
		f.addIncludes(base, ".", included)
	}
	for _, name := range slices.Sorted(maps.Keys(included)) {
		if err := p.addFile(f, name, name); err != nil {
			return err
		}
	}
	return nil
}

func (p packer) addFolder(dir, entry string) error {
	f, err := openFolder(dir)
	if err != nil {
		return err
	}
	defer f.root.Close()
	return fs.WalkDir(f.root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		if d != nil && d.IsDir() && hidden(d.Name()) {
			return fs.SkipDir
		}
		if err != nil || d.IsDir() {
			return err
		}
		_, info, err := f.find(".", name)
		_, isData := formatByExtension(name)
		switch {
		case err != nil && isData && !hidden(d.Name()):
			// Leaving it out would load a dataset with a table missing.
			return err
		case err != nil || info.IsDir():
			return nil
		}
		return p.addFile(f, name, path.Join(entry, name))
	})
}

func (p packer) addFile(f folder, name, as string) error {
	file, err := f.root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if earlier, ok := p.packed[as]; ok {
		if os.SameFile(earlier, info) {
			return nil
		}
		return fmt.Errorf("two different files are called %s; rename one, or give their folders", as)
	}
	p.packed[as] = info
	if err := p.archive.WriteHeader(&tar.Header{Name: as, Size: info.Size(), Mode: 0o644}); err != nil {
		return err
	}
	_, err = io.Copy(p.archive, file)
	return err
}

// ErrTooLarge marks an archive that is past a limit of Unpack.
var ErrTooLarge = errors.New("the dataset is too large")

// Unpack writes a tar archive's files, at most maxBytes in all, into the
// existing directory dir. Hidden files are passed over, since archivers add
// their own. Links and paths that lead out fail with ErrRefusedPath.
func Unpack(r io.Reader, dir string, maxBytes int64) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	archive, left := tar.NewReader(r), maxBytes
	for range maxArchiveEntries + 1 {
		header, err := archive.Next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return fmt.Errorf("read the tar archive: %w", err)
		}
		if header.Size > left {
			return fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, maxBytes)
		}
		left -= max(header.Size, 0)
		if err := unpackEntry(root, header, archive); err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: the limit is %d files", ErrTooLarge, maxArchiveEntries)
}

func unpackEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	name, err := cleanPath(header.Name)
	switch {
	case errors.Is(err, errHidden), header.Typeflag == tar.TypeXGlobalHeader:
		return nil
	case err != nil:
		return err
	case header.Typeflag == tar.TypeDir:
		return nil
	case header.Typeflag != tar.TypeReg:
		return fmt.Errorf("%.200q is not an ordinary file: %w", header.Name, ErrRefusedPath)
	case strings.Count(name, "/") > maxArchiveDepth:
		return fmt.Errorf("%w: folders are nested more than %d deep", ErrTooLarge, maxArchiveDepth)
	}
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Close()); err != nil {
		// The system's own error would name the gate's directory.
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return fmt.Errorf("unpack %s: %w", name, err)
	}
	return nil
}
