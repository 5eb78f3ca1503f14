package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/sqlgate/sqlgate/internal/dataset"
	"github.com/sqlgate/sqlgate/internal/launch"
)

var errArchiveTooNew = errors.New("a newer pg_dump made this archive than any pg_restore that the gate has; " +
	"install a newer PostgreSQL client beside the gate, or turn the archive into a script with pg_restore --file dump.sql")

// findRestores returns the pg_restore programs that exist, the best first, or a *launch.MissingError.
func findRestores() ([]string, error) {
	programs := slices.DeleteFunc(clientPrograms("pg_restore"), func(program string) bool {
		_, err := exec.LookPath(program)
		return err != nil
	})
	if len(programs) == 0 {
		return nil, &launch.MissingError{Program: "pg_restore", HowToGet: "install it beside the gate (Debian: apt-get install postgresql-client; macOS: brew install libpq)"}
	}
	return programs, nil
}

// archive opens one of pg_dump's archives as the script that pg_restore prints for it.
// Errors give their lines in that script.
func (l *loader) archive(ctx context.Context, f dataset.File) (*dataset.Script, error) {
	programs, err := findRestores()
	if err != nil {
		return nil, err
	}
	return l.source.Restore(f, func(from dataset.PGInput, script io.Writer) (err error) {
		for _, program := range programs {
			// A program that does not know the archive's version stops before it prints anything.
			if err = printArchive(ctx, program, from, script); !errors.Is(err, errArchiveTooNew) {
				break
			}
		}
		return err
	})
}

// inBoundedMemory runs a program in 1 GiB, where the system can. pg_restore allocates whatever a damaged archive asks for.
const inBoundedMemory = `ulimit -v 1048576 2>/dev/null; exec "$0" "$@"`

// printArchive gives pg_restore no database to connect to, and none of the gate's secrets.
func printArchive(ctx context.Context, program string, from dataset.PGInput, script io.Writer) error {
	restore := exec.CommandContext(ctx, "/bin/sh", "-c", inBoundedMemory, program, "--file=-", "--no-tablespaces")
	restore.Env = []string{"LC_ALL=C", "PATH=" + os.Getenv("PATH"), "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	if from.Custom == nil {
		restore.Args, restore.Dir = append(restore.Args, "--format=directory", "."), from.Directory
	} else {
		if _, err := from.Custom.Seek(0, io.SeekStart); err != nil {
			return err
		}
		restore.Args, restore.Stdin = append(restore.Args, "--format=custom"), from.Custom
	}
	var complaint lastWords
	restore.Stderr = &complaint
	text, err := restore.StdoutPipe()
	if err == nil {
		err = restore.Start()
	}
	if err != nil {
		return err
	}
	if _, err := io.Copy(script, text); err != nil {
		_, _ = restore.Process.Kill(), restore.Wait() // The copy's error is the cause of both of theirs.
		return err
	}
	switch err := restore.Wait(); {
	case err == nil || ctx.Err() != nil:
		return ctx.Err()
	case bytes.Contains(complaint, []byte("unsupported version")):
		return errArchiveTooNew
	default:
		return fmt.Errorf("the archive cannot be read (%w): %s", err, strings.Join(strings.Fields(string(complaint)), " "))
	}
}

// lastWords keeps the end of what a program writes, where it says why it stopped.
type lastWords []byte

func (w *lastWords) Write(p []byte) (int, error) {
	all := slices.Concat(*w, p)
	*w = all[max(0, len(all)-maxText):]
	return len(p), nil
}
