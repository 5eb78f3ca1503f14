package mariadb

import (
	"errors"
	"fmt"

	syntax "github.com/sqlgate/sqlgate/internal/syntax/mariadb"
	"github.com/sqlgate/sqlgate/proxy"
	"github.com/sqlgate/sqlgate/validator"
)

// settings are the session variables that decide how the server reads text. The
// gate asks for them, since a client can turn the server's own reports of them off.
type settings struct{ sqlMode, charset, collation string }

// restore returns the statement that brings the settings back.
func (s settings) restore() string {
	return fmt.Sprintf("SET sql_mode = '%s', character_set_client = '%s', collation_connection = '%s'", s.sqlMode, s.charset, s.collation)
}

// The casts and the limit keep character_set_results and sql_select_limit from altering the answer.
const askSettings = "SELECT CAST(@@sql_mode AS BINARY), CAST(@@character_set_client AS BINARY), CAST(@@collation_connection AS BINARY) LIMIT 1"

// readSettings adopts the server's settings, or denies them if text cannot be read under them.
func (s *session) readSettings() (*proxy.Denial, error) {
	rows, err := s.server.rows(askSettings)
	if err != nil {
		return nil, err
	}
	if len(rows) != 1 || len(rows[0]) != 3 {
		return nil, errMalformed
	}
	now := settings{rows[0][0].Data, rows[0][1].Data, rows[0][2].Data}
	mode, readable := s.mode().WithSQLMode(now.sqlMode)
	switch {
	case !readable:
		return s.refusal("mariadb.text_mode", "this sql_mode"), nil
	case !syntax.ReadableCharset(now.charset) || !syntax.ReadableCharset(now.collation):
		return s.refusal("mariadb.text_mode", "this character set"), nil
	}
	s.settings, s.reading.ANSIQuotes, s.reading.NoBackslashEscapes = now, mode.ANSIQuotes, mode.NoBackslashEscapes
	return nil, nil
}

// follow runs after whatever may have changed the settings, and returns the packet
// to end its reply with: last, or an error if the change had to be undone.
// Its query resets ROW_COUNT() and FOUND_ROWS().
func (s *session) follow(last []byte) ([]byte, error) {
	last = append([]byte(nil), last...)
	denial, err := s.readSettings()
	if denial == nil {
		return last, err
	}
	if _, err := s.server.rows(s.settings.restore()); err != nil {
		return nil, errors.Join(denial, err)
	}
	return encodeError(s.refuse(denial)), nil
}

// refusal applies one of the fixed rules to something that is not a statement's text.
func (s *session) refusal(rule, subject string) *proxy.Denial {
	var v validator.Verdict
	s.Policy().Hit(&v, rule, subject)
	return s.Admit(v, []byte(subject))
}
