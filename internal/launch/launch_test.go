package launch

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
)

const (
	gateDirVariable   = "LAUNCH_TEST_GATE_DIR"
	installerVariable = "LAUNCH_TEST_INSTALLER"
)

// TestMain doubles as a gate that a test can kill.
func TestMain(m *testing.M) {
	dir := os.Getenv(gateDirVariable)
	if dir == "" {
		goleak.VerifyTestMain(m)
		return
	}
	place, err := NewPlace(dir, "redis", slog.Default())
	if err != nil {
		panic(err)
	}
	if script := os.Getenv(installerVariable); script != "" {
		panic(place.Run(context.Background(), "/bin/sh", "-c", script))
	}
	server, err := startRedis(place)
	if err != nil {
		panic(err)
	}
	fmt.Println(server.PID())
	time.Sleep(time.Minute)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newPlace lies under a directory that is closed to everyone else.
func newPlace(t *testing.T) Place {
	closed := t.TempDir()
	if err := os.Chmod(closed, 0o700); err != nil {
		t.Fatal(err)
	}
	place := must(NewPlace(filepath.Join(closed, "data dir"), "redis", slog.New(slog.DiscardHandler)))
	t.Cleanup(func() { _ = os.RemoveAll(place.SocketDir) })
	return place
}

func ask(p Place, command string) (string, error) {
	conn, err := net.Dial("unix", filepath.Join(p.SocketDir, "s"))
	if err != nil {
		return "", err
	}
	defer conn.Close()
	fmt.Fprintf(conn, "%s\r\n", command)
	line, err := bufio.NewReader(conn).ReadString('\n')
	return strings.TrimSpace(line), err
}

func startRedis(p Place, extra ...string) (*Process, error) {
	path, err := Find("redis-server", "run make tools")
	if err != nil {
		return nil, err
	}
	return p.Start(context.Background(), Spec{
		Path: path,
		Args: append([]string{"--port", "0", "--unixsocket", filepath.Join(p.SocketDir, "s"), "--dir", p.Dir, "--save", "3600", "1"}, extra...),
		Ready: func(context.Context) error {
			if reply, err := ask(p, "PING"); reply != "+PONG" {
				return errors.Join(err, errors.New(reply))
			}
			return nil
		},
	})
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	if !poll(t.Context(), time.Minute, done) {
		t.Fatalf("never happened: %s", what)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

func TestServerRestartsAndStops(t *testing.T) {
	place := newPlace(t)
	server := must(startRedis(place))
	defer func() { _ = server.Stop() }()
	first := server.PID()
	if err := syscall.Kill(first, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	eventually(t, "a new server answers", func() bool {
		reply, _ := ask(place, "PING")
		return server.PID() != first && reply == "+PONG"
	})
	if err := server.Stop(); err != nil {
		t.Fatal(err)
	}
	if birthOf(server.PID()) != "" {
		t.Error("the server outlived Stop")
	}
}

func TestStartFailureShowsTheLog(t *testing.T) {
	place := newPlace(t)
	_, err := startRedis(place, "--no-such-setting", "1")
	wantError(t, err, "ended while starting", "no-such-setting", place.LogPath())
}

func TestSecondGateLeavesALiveServerAlone(t *testing.T) {
	place := newPlace(t)
	server := must(startRedis(place))
	defer func() { _ = server.Stop() }()
	birth := birthOf(server.PID())
	_, err := startRedis(place)
	wantError(t, err, "another sqlgate is using")
	if birthOf(server.PID()) != birth || must(ask(place, "PING")) != "+PONG" {
		t.Error("the first server was disturbed")
	}
}

func TestKilledGate(t *testing.T) {
	for _, atOnce := range []bool{false, true} {
		t.Run(fmt.Sprint("restart at once=", atOnce), func(t *testing.T) {
			place := newPlace(t)
			gate := exec.Command(must(os.Executable()))
			gate.Env, gate.Stderr = append(os.Environ(), gateDirVariable+"="+place.dataDir), os.Stderr
			stdout := must(gate.StdoutPipe())
			if err := gate.Start(); err != nil {
				t.Fatal(err)
			}
			var old int
			must(fmt.Fscan(stdout, &old))
			must(ask(place, "SET kept 1"))
			_ = gate.Process.Kill()
			_ = gate.Wait()
			if !atOnce && runtime.GOOS == "linux" {
				eventually(t, "the server ends with its gate", func() bool { return birthOf(old) == "" })
			}

			server := must(startRedis(place))
			defer func() { _ = server.Stop() }()
			if birthOf(old) != "" {
				t.Error("two servers share one directory")
			}
			if got := must(ask(place, "EXISTS kept")); got != ":1" {
				t.Errorf("EXISTS = %s: the old server did not save", got)
			}
		})
	}
}

func TestAnInstallersChildrenEndWithAKilledGate(t *testing.T) {
	place := newPlace(t)
	gate := exec.Command(must(os.Executable()))
	gate.Env = append(os.Environ(), gateDirVariable+"="+place.dataDir, installerVariable+"=sleep 120 & echo $! >child; wait")
	if err := gate.Start(); err != nil {
		t.Fatal(err)
	}
	var child int
	eventually(t, "the installer has a child", func() bool {
		text, _ := os.ReadFile(filepath.Join(place.Dir, "child"))
		_, err := fmt.Sscan(string(text), &child)
		return err == nil
	})
	_ = gate.Process.Kill()
	_ = gate.Wait()
	if runtime.GOOS != "linux" {
		must(place.claim(t.Context(), syscall.SIGTERM)).release()
	}
	eventually(t, "the child ends", func() bool { return birthOf(child) == "" })
}

func TestLeftoverIsEndedOnlyIfItIsTheSameProcess(t *testing.T) {
	for _, same := range []bool{true, false} {
		place := newPlace(t)
		other := exec.Command("sleep", "60")
		if err := other.Start(); err != nil {
			t.Fatal(err)
		}
		pid, birth := other.Process.Pid, "another-birth"
		if same {
			birth = birthOf(pid)
		}
		if err := os.WriteFile(place.Dir+".pid", fmt.Appendln(nil, pid, birth), 0o600); err != nil {
			t.Fatal(err)
		}
		must(place.claim(t.Context(), syscall.SIGTERM)).release()
		if ended := birthOf(pid) == ""; ended != same {
			t.Errorf("same process: %v, ended: %v", same, ended)
		}
		_ = other.Process.Kill()
		_ = other.Wait()
	}
}

func TestRunIsUnprivilegedUnderAClosedDirectory(t *testing.T) {
	t.Setenv("SQLGATE_MASTER_KEY", "secret")
	place := newPlace(t)
	closed := filepath.Dir(place.dataDir)
	program := filepath.Join(closed, toolsDir, "bin", "probe")
	script := "#!/bin/sh\n{ id -un; cat \"$1\"; echo \"[$SQLGATE_MASTER_KEY]\"; } >\"$(pwd -P)/out\"\n"
	if err := errors.Join(os.MkdirAll(filepath.Dir(program), 0o755), os.WriteFile(program, []byte(script), 0o755)); err != nil {
		t.Fatal(err)
	}
	given := must(place.WriteFile("given", []byte("file ")))
	if err := place.Run(t.Context(), program, given); err != nil {
		t.Fatal(err)
	}
	got := string(must(os.ReadFile(filepath.Join(place.Dir, "out"))))
	if want := place.User + "\nfile []\n"; got != want || place.User == "root" {
		t.Errorf("got %q, want %q and not root", got, want)
	}
	if mode := must(os.Stat(closed)).Mode().Perm(); mode != 0o700 {
		t.Errorf("the closed directory now has mode %o", mode)
	}
}

// Go notes the limit as it starts, so the test runs itself again under a low one.
func TestProgramsGetTheRaisedFileLimit(t *testing.T) {
	const lowered = "LAUNCH_TEST_LOWERED"
	if os.Getenv(lowered) == "" {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -Sn 100 && exec "$0" -test.run "^$1$"`, os.Args[0], t.Name())
		cmd.Env = append(os.Environ(), lowered+"=1")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	if err := newPlace(t).Run(t.Context(), "/bin/sh", "-c", `ulimit -n; test "$(ulimit -n)" -gt 100`); err != nil {
		t.Error(err)
	}
}

func TestWithoutMountsOnlyTheDataDirectoryIsOpened(t *testing.T) {
	place := newPlace(t)
	place.runAs = &syscall.Credential{Uid: 54321, Gid: 54321}
	wantError(t, place.openWay([]string{place.Dir}), place.barrier(place.Dir)+" is closed", "chmod o+x")

	dir := must(filepath.EvalSymlinks(must(os.MkdirTemp("/tmp", "launch"))))
	defer os.RemoveAll(dir)
	place.dataDir = dir
	if err := place.openWay([]string{filepath.Join(dir, "server")}); err != nil {
		t.Error(err)
	}
}

func TestRunReportsOnlyItsOwnOutput(t *testing.T) {
	place := newPlace(t)
	if err := place.Run(t.Context(), "/bin/sh", "-c", "echo earlier"); err != nil {
		t.Fatal(err)
	}
	err := place.Run(t.Context(), "/bin/sh", "-c", "echo disk full >&2; exit 3")
	wantError(t, err, "exit status 3", "ends with:\ndisk full")

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := place.Run(ctx, "/bin/sh", "-c", "sleep 600"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the deadline", err)
	}
}

func TestWriteFileDoesNotFollowLinks(t *testing.T) {
	place := newPlace(t)
	outside := filepath.Join(t.TempDir(), "outside")
	for _, name := range []string{"conf", "conf.new"} {
		if err := os.Symlink(outside, filepath.Join(place.Dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	must(place.WriteFile("conf", []byte("x")))
	if _, err := os.Stat(outside); err == nil {
		t.Error("wrote through a link")
	}
}

func TestSocketDir(t *testing.T) {
	long := filepath.Join(t.TempDir(), strings.Repeat("d", 200))
	place := must(NewPlace(long, "redis", slog.Default()))
	defer os.Remove(place.SocketDir)
	if again := must(NewPlace(long, "redis", slog.Default())); again.SocketDir != place.SocketDir || len(place.SocketDir) > 60 {
		t.Errorf("socket directories %s and %s, want one short one", place.SocketDir, again.SocketDir)
	}
	if err := errors.Join(os.Remove(place.SocketDir), os.Symlink(long, place.SocketDir)); err != nil {
		t.Fatal(err)
	}
	_, err := NewPlace(long, "redis", slog.Default())
	wantError(t, err, "not a private directory")
}

func TestTrimLogKeepsTheEnd(t *testing.T) {
	place := newPlace(t)
	log := append(bytes.Repeat([]byte("an error\n"), maxLogBytes/8), "last\n"...)
	if err := errors.Join(os.WriteFile(place.LogPath(), log, 0o600), place.trimLog()); err != nil {
		t.Fatal(err)
	}
	got := must(os.ReadFile(place.LogPath()))
	if len(got) > keptLogBytes || !bytes.HasPrefix(got, []byte("an error\n")) || !bytes.HasSuffix(got, []byte("last\n")) {
		t.Errorf("kept %d bytes", len(got))
	}
}

func TestFind(t *testing.T) {
	_, err := Find("no-such-server", "install it")
	if _, ok := errors.AsType[*MissingError](err); !ok {
		t.Errorf("got %T, want *MissingError", err)
	}
	wantError(t, err, "install it", "SQLGATE_NO_SUCH_SERVER_BIN")

	t.Setenv("SQLGATE_NO_SUCH_SERVER_BIN", "sh")
	if got := must(Find("no-such-server", "")); filepath.Base(got) != "sh" || !filepath.IsAbs(got) {
		t.Errorf("got %s, want the path of sh", got)
	}
	t.Setenv("SQLGATE_SH_BIN", "/no/such/file")
	_, err = Find("sh", "")
	wantError(t, err, "SQLGATE_SH_BIN", "/no/such/file")
}
