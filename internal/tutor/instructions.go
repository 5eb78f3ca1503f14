package tutor

import (
	"fmt"

	"github.com/sqlgate/sqlgate/internal/run"
)

// Instructions tell a model what it is connected to.
func Instructions(engine, dataset string, readOnly bool) string {
	text := fmt.Sprintf("These tools act on one learner's sandbox, which is a private %s database", engine)
	if dataset != "" {
		text += fmt.Sprintf(" that began as a copy of the dataset %q", dataset)
	}
	text += ". Start with describe_schema to see the data, and with read_history and list_assignments to see what the learner is working on. " +
		"Each command has a connection of its own, so no transaction or setting lasts to the next. A refusal says why, and often what to write instead. " +
		"No tool shows a solution or hands in an answer. "
	if readOnly {
		return text + "Your token may only read, and in PostgreSQL and MariaDB each statement has a transaction of its own. " + run.ReadOnlyHint
	}
	return text + "What you change is changed for the learner too, so ask before you do."
}
