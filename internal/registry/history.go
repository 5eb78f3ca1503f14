package registry

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

const (
	// refusalLife is how long a count outlasts its latest refusal.
	refusalLife = 365 * 24 * time.Hour
	// erasureLife is longer than a gate that is cut off from the registry is left running.
	erasureLife = 7 * 24 * time.Hour
)

// A Statement is one entry of a history. Its JSON is a stored format. Times are in nanoseconds.
type Statement struct {
	At      int64  `json:"at"`
	Took    int64  `json:"took"`
	Text    string `json:"text"`
	Outcome string `json:"outcome"`
	Error   string `json:"error,omitempty"`
	Code    string `json:"code,omitempty"`
	Rule    string `json:"rule,omitempty"`
	Source  string `json:"source"`
	Staff   string `json:"staff,omitempty"`
	Tutor   string `json:"tutor,omitempty"`
}

// A HistoryPart is the statements that one gate saves of one sandbox at once.
type HistoryPart struct {
	Sandbox, Course, Learner string
	// TakenAt tells it from the sandbox's other parts, so saving it again changes nothing.
	TakenAt int64
	// Keep is how many of the sandbox's latest statements are wanted.
	Keep       int
	Statements []Statement
}

// AddHistory saves parts, and deletes those that they make too old. It passes over a sandbox that is gone.
func (r *Registry) AddHistory(ctx context.Context, parts []HistoryPart) error {
	return r.addUnerased(ctx, func(tx *sql.Tx, erased erasures) error {
		for _, p := range parts {
			since := erased.of(p.Course, p.Learner)
			p.Statements = slices.DeleteFunc(slices.Clone(p.Statements), func(s Statement) bool { return s.At <= since })
			if len(p.Statements) == 0 {
				continue
			}
			if err := addHistoryPart(ctx, tx, p); err != nil {
				return err
			}
		}
		return nil
	})
}

func addHistoryPart(ctx context.Context, tx *sql.Tx, p HistoryPart) error {
	entries, err := json.Marshal(p.Statements)
	if err != nil {
		return err
	}
	err = exec(ctx, tx, `INSERT INTO history SELECT id, $2, $3, $4, $5 FROM sandboxes WHERE id = $1 ON CONFLICT DO NOTHING`,
		p.Sandbox, p.TakenAt, len(p.Statements), p.Keep, string(entries))
	if err != nil {
		return err
	}
	return exec(ctx, tx, `DELETE FROM history WHERE sandbox = $1 AND taken_at <= (SELECT max(taken_at)
		FROM (SELECT taken_at, sum(count) OVER (ORDER BY taken_at DESC) - count AS newer FROM history WHERE sandbox = $1) parts WHERE newer >= $2)`,
		p.Sandbox, p.Keep)
}

// History returns the statements that are kept of a sandbox, in the order in which they were saved.
func (r *Registry) History(ctx context.Context, sandbox string) ([]Statement, error) {
	type row struct {
		keep    int
		entries []byte
	}
	rows, err := all(ctx, r.reads, func(p *row) []any { return []any{&p.keep, &p.entries} },
		`SELECT keep, entries FROM history WHERE sandbox = $1 ORDER BY taken_at`, sandbox)
	if err != nil {
		return nil, err
	}
	var statements []Statement
	for _, p := range rows {
		var part []Statement
		if err := json.Unmarshal(p.entries, &part); err != nil {
			return nil, fmt.Errorf("the history of sandbox %s: %w", sandbox, err)
		}
		statements = append(statements, part...)
		statements = statements[max(0, len(statements)-p.keep):]
	}
	return statements, nil
}

// A RefusalCount says how often one rule has refused one learner.
type RefusalCount struct {
	Course, Learner, Rule string
	Count                 int64
	// LastAt, in Unix nanoseconds, and Excerpt are the latest refusal's.
	LastAt  int64
	Excerpt []byte
}

// NewRefusals are a count to be added.
type NewRefusals struct {
	RefusalCount
	// Times are those of the latest of them, in order. Only these can count after an erasure that came among them.
	Times   []int64
	FirstAt int64
}

// AddRefusals adds to the counts, and forgets those that have not grown for a year.
func (r *Registry) AddRefusals(ctx context.Context, counts []NewRefusals) error {
	return r.addUnerased(ctx, func(tx *sql.Tx, erased erasures) error {
		for _, c := range counts {
			if since := erased.of(c.Course, c.Learner); c.FirstAt <= since {
				before, _ := slices.BinarySearch(c.Times, since+1)
				c.Count = int64(len(c.Times) - before)
			}
			if c.Count == 0 {
				continue
			}
			// The same time means that this is a second try, after a commit whose answer was lost.
			err := exec(ctx, tx, `INSERT INTO refusal_counts VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (course, learner, rule)
				DO UPDATE SET count = refusal_counts.count + excluded.count,
					excerpt = CASE WHEN excluded.last_at > refusal_counts.last_at THEN excluded.excerpt ELSE refusal_counts.excerpt END,
					last_at = CASE WHEN excluded.last_at > refusal_counts.last_at THEN excluded.last_at ELSE refusal_counts.last_at END
				WHERE refusal_counts.last_at <> excluded.last_at`, c.Course, c.Learner, c.Rule, c.Count, c.LastAt, notNull(c.Excerpt))
			if err != nil {
				return err
			}
		}
		return exec(ctx, tx, `DELETE FROM refusal_counts WHERE last_at < $1`, time.Now().Add(-refusalLife).UnixNano())
	})
}

const selectRefusalCounts = `SELECT course, learner, rule, count, last_at, excerpt FROM refusal_counts WHERE `

func (c *RefusalCount) fields() []any {
	return []any{&c.Course, &c.Learner, &c.Rule, &c.Count, &c.LastAt, &c.Excerpt}
}

// RefusalCounts returns at most limit counts, highest first, of one course or of all.
func (r *Registry) RefusalCounts(ctx context.Context, course string, allCourses bool, limit int) ([]RefusalCount, error) {
	return all(ctx, r.reads, (*RefusalCount).fields, selectRefusalCounts+`course = $1 OR $2 ORDER BY count DESC, course, learner, rule LIMIT $3`, course, allCourses, limit)
}

// erasures holds when each subject was last erased.
type erasures map[string]int64

// erasureSubject is a digest, so that the record of an erasure does not name whom it erased.
func erasureSubject(course, learner string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(course+"\x00"+learner)))
}

func (e erasures) of(course, learner string) int64 {
	return max(e[erasureSubject(course, "")], e[erasureSubject(course, learner)])
}

// addUnerased runs add in a transaction that no erasure, and no other gate's, runs beside.
func (r *Registry) addUnerased(ctx context.Context, add func(*sql.Tx, erasures) error) error {
	type row struct {
		subject string
		at      int64
	}
	return r.transact(ctx, func(tx *sql.Tx) error {
		if err := r.lock(ctx, tx, "history"); err != nil {
			return err
		}
		rows, err := all(ctx, tx, func(e *row) []any { return []any{&e.subject, &e.at} },
			`SELECT subject, erased_at FROM erasures WHERE erased_at > $1`, time.Now().Add(-erasureLife).UnixNano())
		if err != nil {
			return err
		}
		erased := erasures{}
		for _, e := range rows {
			erased[e.subject] = e.at
		}
		return add(tx, erased)
	})
}

// eraseHistory is the part of EraseRecords for histories and refusal counts.
func (r *Registry) eraseHistory(ctx context.Context, tx *sql.Tx, course, learner string) error {
	const theirs = ` WHERE course = $1 AND $2 IN ('', learner)`
	if err := r.lock(ctx, tx, "history"); err != nil {
		return err
	}
	if err := exec(ctx, tx, `DELETE FROM history WHERE sandbox IN (SELECT id FROM sandboxes`+theirs+`)`, course, learner); err != nil {
		return err
	}
	if err := exec(ctx, tx, `DELETE FROM refusal_counts`+theirs, course, learner); err != nil {
		return err
	}
	now, subject := time.Now(), erasureSubject(course, learner)
	if err := exec(ctx, tx, `DELETE FROM erasures WHERE subject = $1 OR erased_at < $2`, subject, now.Add(-erasureLife).UnixNano()); err != nil {
		return err
	}
	return exec(ctx, tx, `INSERT INTO erasures VALUES ($1, $2)`, subject, now.UnixNano())
}
