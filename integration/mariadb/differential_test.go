package mariadb_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// A step is what to send through the gate, and what has the same effect on a direct connection.
type step struct{ gate, direct string }

func same(text string) step { return step{text, text} }

func randomStatement(random *rand.Rand) step {
	statements := []step{
		same("SELECT 7"), same("SELECT * FROM t ORDER BY id LIMIT 300"), same("SELECT * FROM t WHERE 0"),
		same("SELECT seq, REPEAT('x', seq), NULL, '' FROM seq_1_to_600"), same("SELECT REPEAT('y', 200000), CAST('::1' AS INET6)"),
		same("INSERT INTO t (v) VALUES ('GRANT'), (NULL)"), same("INSERT INTO t (v) VALUES ('r') RETURNING id"), same("UPDATE t SET v = 'u' WHERE id % 3 = 0"),
		same("BEGIN"), same("COMMIT"), same("ROLLBACK"), same("SELECT 1 / 0"), same("CALL two()"),
		same("SELECT nothing FROM t"), same("SELEC 1"), same("SELECT seq, (SELECT 1 UNION SELECT GREATEST(seq - 2, 1)) FROM seq_1_to_9"),
		same("SET sql_mode = 'NO_BACKSLASH_ESCAPES'"), same("SET sql_mode = CONCAT('ANSI', '_QUOTES')"), same("SET sql_mode = DEFAULT"),
		same("SET NAMES latin1"), same("SET NAMES utf8mb4"), same(`SELECT 'a\\b', 'é'`),
		{"SELECT LOAD_FILE('x')", "SIGNAL SQLSTATE '42000' SET MYSQL_ERRNO = 1227"},
	}
	return statements[random.IntN(len(statements))]
}

func randomCommand(random *rand.Rand, multi bool) step {
	switch random.IntN(6) {
	case 0:
		prepares := []step{
			same("SELECT id, v, 1.5, NOW() IS NULL FROM t ORDER BY id LIMIT 5"), same("INSERT INTO t (v) VALUES ('p')"),
			same("CALL two()"), same("SELECT nothing"), same("SELECT ?, ?"), {"GRANT ALL ON *.* TO eve", "("},
		}
		s := prepares[random.IntN(len(prepares))]
		return step{comPrepare + s.gate, comPrepare + s.direct}
	case 1:
		others := []string{
			"\x17" + lastStatement + "\x00\x01\x00\x00\x00", "\x17" + lastStatement + "\x01\x01\x00\x00\x00", // execute, and with a cursor
			"\x1c" + lastStatement + "\x02\x00\x00\x00", "\x1a" + lastStatement, "\x19" + lastStatement, // fetch, reset, close
			"\x0e", "\x04t\x00", "\x1f", "\x63", // ping, field list, reset the connection, and one that is unknown
		}
		return same(others[random.IntN(len(others))])
	}
	s := randomStatement(random)
	for multi && random.IntN(2) == 0 {
		next := randomStatement(random)
		// A syntax error quotes the text after it, which the gate may not have sent.
		if !strings.Contains(s.gate, "SELEC 1") {
			s = step{s.gate + "; " + next.gate, s.direct + "; " + next.direct}
		}
	}
	return step{comQuery + s.gate, comQuery + s.direct}
}

func TestRandomPipelinesMatchADirectConnection(t *testing.T) {
	for seed, caps := range []uint64{
		0, multiStatements, multiStatements | deprecateEOF,
		multiStatements | sessionTrack | extendedTypes | cacheMetadata | bulk,
		multiStatements | sessionTrack | deprecateEOF | cacheMetadata,
	} {
		t.Run(fmt.Sprintf("capabilities %#x", caps), func(t *testing.T) {
			t.Parallel()
			a, b := newSandbox(t, "extended"), newSandbox(t, "extended")
			proxied, direct := dialRaw(t, asLearner(a), caps), dialRaw(t, asAccount(b), caps)
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			steps := []step{
				same(comQuery + "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v TEXT)"),
				same(comQuery + "CREATE PROCEDURE two() BEGIN SELECT 1; SELECT 2, 3; END"),
			}
			for range 40 {
				for range 1 + random.IntN(20) {
					steps = append(steps, randomCommand(random, caps&multiStatements != 0))
				}
				var viaGate, viaServer []string
				for _, s := range steps {
					viaGate, viaServer = append(viaGate, s.gate), append(viaServer, s.direct)
				}
				got, want := proxied.pipeline(viaGate), direct.pipeline(viaServer)
				for i := range max(len(got), len(want)) {
					if i >= min(len(got), len(want)) || masked(got[i], a.Login.Name) != masked(want[i], b.Login.Name) {
						t.Fatalf("frame %d of %q:\n got %.99q\nwant %.99q", i, viaGate, got[i:min(i+2, len(got))], want[i:min(i+2, len(want))])
					}
				}
				steps = nil
			}
		})
	}
}

var statementNumber = regexp.MustCompile(`\(\d+\)`)

// masked hides what has to differ: the database's name, statement ids, and a refusal's words.
func masked(frame, database string) string {
	switch payload := frame[1:]; {
	case strings.HasPrefix(payload, "\xff\xcb\x04"), strings.HasPrefix(payload, "\xff\x28\x04") && strings.Contains(payload, "near ''"):
		return frame[:1] + "refused"
	case strings.HasPrefix(payload, "\xff"):
		frame = statementNumber.ReplaceAllString(frame, "")
	case len(payload) == 12 && frame[:2] == "\x01\x00":
		frame = frame[:2] + frame[6:]
	}
	return strings.ReplaceAll(frame, database, "")
}

func TestRowsOfManyFrames(t *testing.T) {
	t.Parallel()
	sb := newSandbox(t, "")
	// The first row starts with the byte of an EOF packet; the second fills its frame exactly.
	commands := []string{comQuery + "SELECT REPEAT('x', 16777216), 1", comQuery + "SELECT REPEAT('x', 16777211)"}
	got, want := dialRaw(t, asLearner(sb), deprecateEOF).pipeline(commands), dialRaw(t, asAccount(sb), deprecateEOF).pipeline(commands)
	if strings.Join(got, "|") != strings.Join(want, "|") || len(got) != 11 {
		t.Errorf("got %d frames, want the server's %d", len(got), len(want))
	}
}
