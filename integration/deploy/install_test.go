package deploy_test

import (
	"encoding/csv"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

func TestArchive(t *testing.T) {
	dir := t.TempDir()
	archive := output(t, exec.Command(checkout("scripts/dist.sh"), "v1.2.3", dir))
	check := harness.Command(t, "sha256sum", "--check", archive+".sha256")
	check.Dir = dir
	output(t, check)
	output(t, exec.Command("tar", "-C", dir, "-xzf", archive))

	unpacked := strings.TrimSuffix(archive, ".tar.gz")
	for _, name := range []string{
		"completions/sqlgate.bash", "completions/sqlgate.zsh", "completions/sqlgate.fish",
		"README.md", "docs/deploy.md", "deploy/systemd/sqlgate.service",
	} {
		harness.Contains(t, string(must(os.ReadFile(filepath.Join(unpacked, name)))), "sqlgate")
	}
	program := filepath.Join(unpacked, "sqlgate")
	harness.Contains(t, output(t, exec.Command(program, "version")), "v1.2.3")
	api := serveInstalled(t, program)
	mainJob(t, api)
	servesAClass(t, program, api, http.StatusOK)
}

func TestGoInstallFromAClone(t *testing.T) {
	dir := t.TempDir()
	origin, clone := filepath.Join(dir, "origin.git"), filepath.Join(dir, "clone")
	git := func(args ...string) { output(t, harness.Command(t, "git", args...)) }
	// A repository of its own holds the tree as it is now, committed or not.
	git("init", "--bare", origin)
	inOrigin := []string{"-C", checkout("."), "--git-dir", origin, "--work-tree", ".", "-c", "user.name=test", "-c", "user.email=test@example.org"}
	git(append(inOrigin, "add", "--all")...)
	git(append(inOrigin, "commit", "--message", "Test")...)
	git("clone", "file://"+origin, clone)

	install := exec.Command("go", "install", "./cmd/sqlgate")
	install.Dir, install.Env = clone, append(os.Environ(), "GOBIN="+filepath.Join(dir, "bin"))
	output(t, install)
	must(0, os.RemoveAll(clone))
	program := filepath.Join(dir, "bin", "sqlgate")
	api := serveInstalled(t, program)
	mainJob(t, api)
	servesAClass(t, program, api, http.StatusNotFound)
}

// servesAClass goes from a roster and a folder to grades, outside the checkout. editor is the status of the page's bundle.
func servesAClass(t *testing.T, program string, api harness.API, editor int) {
	dir := t.TempDir()
	must(0, os.CopyFS(filepath.Join(dir, "first-queries"), os.DirFS(checkout("internal/course/sample/first-queries"))))
	sqlgate := func(token, input string, args ...string) string {
		cmd := exec.Command(program, append(args, "--url", api.URL)...)
		cmd.Dir, cmd.Env, cmd.Stdin = dir, []string{"SQLGATE_TOKEN=" + token}, strings.NewReader(input)
		return output(t, cmd)
	}
	roster := sqlgate(api.Token, "learner-01\nlearner-02\n", "sandbox", "create", "--course", "demo", "--engine", "sqlite", "--dataset", "library", "--roster", "-")
	logins := must(csv.NewReader(strings.NewReader(roster)).ReadAll())
	sqlgate(api.Token, "", "assignment", "add", "first-queries")
	sqlgate(logins[1][slices.Index(logins[0], "token")], "SELECT title FROM books WHERE language IN ('French')", "assignment", "submit", "first-queries", "french", "-")
	harness.Contains(t, sqlgate(api.Token, "", "grades", "first-queries", "--wait"), "learner-01,1,0,0,0,1", "learner-02,0,0,0,0,0")

	for path, want := range map[string]int{"/": http.StatusOK, "/static/query/textarea.js": http.StatusOK, "/static/bundle/index.js": editor} {
		if status, _, err := api.Try(http.MethodGet, path, nil); err != nil || status != want {
			t.Errorf("%s: status %d, %v; want %d", path, status, err, want)
		}
	}
}

// serveInstalled runs `sqlgate serve` as a new user would: from an empty home
// directory, with the servers on PATH.
func serveInstalled(t *testing.T, program string) (api harness.API) {
	home := harness.TempDir(t)
	log := must(os.Create(filepath.Join(t.TempDir(), "output")))
	defer log.Close()
	cmd := exec.Command(program, "serve", "--free-ports", "--demo=false")
	cmd.Dir, cmd.Stdout, cmd.Stderr = home, log, log
	cmd.Env = []string{"HOME=" + home, "PATH=" + checkout(".tools/bin") + ":" + os.Getenv("PATH")}
	must(0, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // Wait tells if it had ended before
		if err := cmd.Wait(); err != nil || t.Failed() {
			t.Errorf("the gate ended with %v, after:\n%s", err, must(os.ReadFile(log.Name())))
		}
	})
	harness.Eventually(t, "the gate serves", func() bool {
		address, err := os.ReadFile(filepath.Join(home, ".local/share/sqlgate/gate.json"))
		return err == nil && json.Unmarshal(address, &api) == nil
	})
	return api
}
