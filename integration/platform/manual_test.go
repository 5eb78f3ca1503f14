package platform

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

// holds reports whether got has all that a shortened answer shows. "…" stands for any text.
func holds(got, shown any) bool {
	switch shown := shown.(type) {
	case map[string]any:
		members, _ := got.(map[string]any)
		for name, value := range shown {
			if member, ok := members[name]; !ok || !holds(member, value) {
				return false
			}
		}
		return members != nil
	case []any:
		elements, ok := got.([]any)
		for i := range shown {
			ok = ok && i < len(elements) && holds(elements[i], shown[i])
		}
		return ok && len(elements) == len(shown)
	case string:
		text, ok := got.(string)
		return ok && (text == shown || shown == "…" && text != "")
	}
	return got == shown
}

func TestTheManualsCommandsGiveItsAnswers(t *testing.T) {
	var manual []byte
	for _, page := range []string{"api.md", "grading.md", "python.md"} { // The others go on with the variables of the first.
		text, err := os.ReadFile("../../docs/" + page)
		if err != nil {
			t.Fatal(err)
		}
		manual = append(manual, text...)
	}
	script, shown := "", []string{}
	for _, block := range regexp.MustCompile("(?s)```(sh|json)\n(.*?)```").FindAllStringSubmatch(string(manual), -1) {
		if block[1] == "sh" {
			script += block[2]
		} else {
			shown = append(shown, block[2])
		}
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = checkout(t), []string{"PATH=" + filepath.Dir(harness.Program(t, "curl")) + ":" + os.Getenv("PATH")}
	output, err := cmd.CombinedOutput()
	answers := strings.Split(strings.TrimSpace(string(output)), "\n")
	if err != nil || len(answers) != len(shown) {
		t.Fatalf("%v; %d answers, want %d:\n%s", err, len(answers), len(shown), output)
	}
	for i := range shown {
		if !holds(fromJSON[any](t, answers[i]), fromJSON[any](t, shown[i])) {
			t.Errorf("the manual shows\n%sbut the gate answers\n%s", shown[i], answers[i])
		}
	}
}
