package auth_test

import (
	"errors"
	"testing"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

func TestWhatIsNotGrantedIsDenied(t *testing.T) {
	admin, sb := auth.Principal{Token: auth.Token{Role: auth.Admin}}, sandbox.Sandbox{ID: "a", Course: "db101"}
	denied := func(what string, errs ...error) {
		t.Helper()
		for i, err := range errs {
			if !errors.Is(err, auth.ErrDenied) {
				t.Errorf("%s, check %d: got %v", what, i, err)
			}
		}
	}
	for _, action := range []auth.Action{0, auth.Operate + 1} {
		denied("an unknown action", admin.May(action), admin.MayIn("db101", action), admin.MayOn(sb, action))
	}
	for action := auth.Identify; action <= auth.Operate; action++ {
		for _, p := range []auth.Principal{{}, {Token: auth.Token{Role: "guest", Course: "db101"}, Sandbox: sb}} {
			denied("an unknown role", p.May(action), p.MayIn("db101", action), p.MayOn(sb, action), p.MayUse(sandbox.Dataset{}), p.MayManage(auth.Token{}))
		}
		courseless := auth.Principal{Token: auth.Token{Role: auth.Instructor}}
		denied("staff without a course", courseless.MayIn("", action), courseless.MayOn(sandbox.Sandbox{ID: "b"}, action))
		tutor := auth.Principal{Token: auth.Token{Role: auth.Tutor, Course: "db101"}, Sandbox: sb}
		denied("a tutor outside its sandbox", tutor.MayIn("db101", action), tutor.MayOn(sandbox.Sandbox{ID: "b", Course: "db101"}, action))
		learner := auth.Principal{Token: auth.Token{Role: auth.Learner, Course: "db101"}}
		denied("a learner without a sandbox", learner.MayIn("db101", action), learner.MayOn(sandbox.Sandbox{}, action))
	}
}
