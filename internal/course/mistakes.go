package course

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/registry"
)

const (
	maxMistakes = 10
	// Mistakes are looked for in the newest submissions, up to this many and this much of their answers and verdicts.
	maxSurveyed, maxSurveyedBytes = 20_000, 32 << 20
	surveyPage                    = 2000
	// maxQuoted is how many characters of an answer or a message are shown.
	maxQuoted = 2000
)

// Mistakes are the commonest ways in which a class got one exercise wrong.
type Mistakes struct {
	Answers   []Mistake `json:"answers" nullable:"false" doc:"Up to 10 wrong answers that ran, with that of the most learners first. White space, letter case and a final semicolon do not tell answers apart."`
	Errors    []Mistake `json:"errors" nullable:"false" doc:"Up to 10 errors and refusals that answers met, in the same order."`
	Truncated bool      `json:"truncated" doc:"Whether older submissions were left out, past the newest 20,000 or 32 MiB."`
}

// A Mistake is a wrong answer, or an error, that submissions share.
type Mistake struct {
	Answer      string `json:"answer" doc:"The latest of the answers. Past 2,000 characters it ends in …."`
	Message     string `json:"message" doc:"Its verdict's sentence, or the error's message."`
	Learners    int    `json:"learners" doc:"How many different learners made the mistake, even if they have solved the exercise since."`
	Submissions int    `json:"submissions"`
}

// Mistakes groups the wrong submissions to an exercise.
func (s *Service) Mistakes(ctx context.Context, key Key, exercise string) (Mistakes, error) {
	a, err := s.Assignment(ctx, key)
	if err != nil {
		return Mistakes{}, err
	}
	if _, ok := a.Exercise(exercise); !ok {
		return Mistakes{}, errNoExercise(key.Name, exercise)
	}
	var survey survey
	for before := ""; ; {
		page, next, err := s.Registry.Submissions(ctx, registry.Work{Course: key.Course, Assignment: key.Name, Exercise: exercise}, before, min(surveyPage, maxSurveyed-survey.count))
		if err != nil {
			return Mistakes{}, err
		}
		for _, record := range page {
			if err := survey.add(record); err != nil {
				return Mistakes{}, err
			}
		}
		if next == "" || survey.count >= maxSurveyed || survey.bytes >= maxSurveyedBytes {
			return Mistakes{survey.answers.commonest(), survey.errors.commonest(), next != ""}, nil
		}
		before = next
	}
}

// A survey is given submissions, newest first.
type survey struct {
	answers, errors tally
	count, bytes    int
}

// databaseName matches that of the throw-away database that an answer ran in, which MariaDB and MongoDB put into their errors.
var databaseName = regexp.MustCompile(`\bsg[a-z0-9]{16}\b`)

func (s *survey) add(r registry.Submission) error {
	s.count++
	s.bytes += len(r.Answer) + len(r.Verdict)
	if len(r.Verdict) == 0 {
		return nil
	}
	var verdict struct {
		Correct bool         `json:"correct"`
		Message string       `json:"message"`
		Error   *query.Error `json:"error"`
	}
	if err := json.Unmarshal(r.Verdict, &verdict); err != nil {
		return fmt.Errorf("the verdict on submission %s: %w", r.ID, err)
	}
	switch failed := verdict.Error; {
	case verdict.Correct:
	case failed != nil:
		s.errors.add(essence(databaseName.ReplaceAllString(failed.Message, "")), r, failed.Message)
	default:
		s.answers.add(essence(string(r.Answer)), r, verdict.Message)
	}
	return nil
}

// essence returns a text in lower case, without final semicolons, and with white space only where it parts two words.
func essence(text string) string {
	var b strings.Builder
	var afterWord, spaced bool
	for _, r := range strings.TrimPrefix(text, "\ufeff") {
		if unicode.IsSpace(r) {
			spaced = true
			continue
		}
		r = unicode.ToLower(r)
		inWord := r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
		if spaced && afterWord && inWord {
			b.WriteByte(' ')
		}
		b.WriteRune(r)
		afterWord, spaced = inWord, false
	}
	return strings.TrimRight(b.String(), ";")
}

// A tally groups submissions by a text, of which it keeps only a digest.
type tally struct {
	mistakes []Mistake
	places   map[[sha256.Size]byte]int
	made     map[madeBy]bool
}

type madeBy struct {
	place   int
	learner string
}

func (t *tally) add(shared string, r registry.Submission, message string) {
	if t.places == nil {
		t.places, t.made = map[[sha256.Size]byte]int{}, map[madeBy]bool{}
	}
	digest := sha256.Sum256([]byte(shared))
	place, seen := t.places[digest]
	if !seen {
		place = len(t.mistakes)
		t.places[digest] = place
		t.mistakes = append(t.mistakes, Mistake{Answer: quoted(string(r.Answer)), Message: quoted(message)})
	}
	t.mistakes[place].Submissions++
	if by := (madeBy{place, r.Learner}); !t.made[by] {
		t.made[by] = true
		t.mistakes[place].Learners++
	}
}

func (t *tally) commonest() []Mistake {
	slices.SortStableFunc(t.mistakes, func(a, b Mistake) int { return cmp.Or(b.Learners-a.Learners, b.Submissions-a.Submissions) })
	return append([]Mistake{}, t.mistakes[:min(len(t.mistakes), maxMistakes)]...)
}

func quoted(text string) string {
	if start := fmt.Sprintf("%.*s", maxQuoted, text); len(start) < len(text) {
		return start + "…"
	}
	return text
}
