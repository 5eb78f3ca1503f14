package gate

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/launch"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

const (
	// dataFormat is the version of the data directory's layout.
	dataFormat   = "1"
	keyFile      = "master.key"
	keySize      = 32
	registryFile = "registry.db"
	// AddressFile, in the data directory, holds an Address while the gate serves.
	AddressFile = "gate.json"
)

// An Address tells the other subcommands where the gate is.
type Address struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

// A dataDir is the data directory, locked for one gate.
type dataDir struct {
	path string
	lock *os.File
}

func openDataDir(path string) (*dataDir, error) {
	// Others may pass through it, since under root the private servers run as another user.
	if err := os.MkdirAll(path, 0o711); err != nil {
		return nil, fmt.Errorf("data_dir: %w", err)
	}
	lock, err := os.OpenFile(filepath.Join(path, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("data_dir: %w", err)
	}
	d := &dataDir{path, lock}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("another gate is using %s; stop it, or choose another --data-dir (%w)", path, err), lock.Close())
	}
	if err := d.checkFormat(); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	if err := errors.Join(d.clear(), os.Mkdir(d.temp(), 0o700)); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return d, nil
}

func (d *dataDir) checkFormat() error {
	format, err := os.ReadFile(filepath.Join(d.path, "format"))
	if errors.Is(err, fs.ErrNotExist) {
		return d.write("format", []byte(dataFormat+"\n"))
	}
	if found := strings.TrimSpace(string(format)); err == nil && found != dataFormat {
		return fmt.Errorf("%s has format %q, but this sqlgate knows only %s; use a newer sqlgate", d.path, found, dataFormat)
	}
	return err
}

func (d *dataDir) temp() string { return filepath.Join(d.path, "unpacked-datasets") }

// clear removes what is of use only to a running gate.
func (d *dataDir) clear() error {
	return errors.Join(os.RemoveAll(filepath.Join(d.path, AddressFile)), os.RemoveAll(d.temp()))
}

func (d *dataDir) close() error { return errors.Join(d.clear(), d.lock.Close()) }

// masterKey returns the configured key, the stored one, or a new one.
func (d *dataDir) masterKey(c *config.Config) (sandbox.Key, error) {
	if c.MasterKey != nil {
		return c.MasterKey, nil
	}
	path := filepath.Join(d.path, keyFile)
	text, err := os.ReadFile(path)
	if err == nil {
		key, err := hex.DecodeString(strings.TrimSpace(string(text)))
		if err != nil || len(key) != keySize {
			return nil, fmt.Errorf("%s: want 64 hex digits", path)
		}
		return key, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// A new key could not open a registry or private servers that exist, or a registry that other gates use.
	for _, name := range []string{registryFile, launch.ServersDir} {
		if _, err := os.Stat(filepath.Join(d.path, name)); err == nil {
			return nil, fmt.Errorf("%s is missing, but %s beside it was made with that key; restore the file, or set SQLGATE_MASTER_KEY", path, name)
		}
	}
	if c.Registry != "" {
		return nil, errors.New("gates that share a registry need the same SQLGATE_MASTER_KEY; make one with `openssl rand -hex 32`")
	}
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // It never fails.
	return key, d.write(keyFile, []byte(hex.EncodeToString(key)+"\n"))
}

func (d *dataDir) announce(url, token string) error {
	text, err := json.Marshal(Address{url, token})
	if err != nil {
		return err
	}
	return d.write(AddressFile, append(text, '\n'))
}

// write makes a file, with mode 0600, that is either whole or absent after a crash.
func (d *dataDir) write(name string, data []byte) error {
	file, err := os.CreateTemp(d.path, "."+name)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	if err := os.Rename(file.Name(), filepath.Join(d.path, name)); err != nil {
		return err
	}
	// Without this, a power cut could keep the registry and lose the key's name.
	dir, err := os.Open(d.path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
