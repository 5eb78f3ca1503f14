package mariadb

import (
	"fmt"

	"github.com/sqlgate/sqlgate/proxy"
)

// The server's error codes that the gate sends or looks for.
const (
	codeBadHandshake     = 1043
	codeDatabaseDenied   = 1044
	codeAccessDenied     = 1045
	codeUnknownCommand   = 1047
	codeServerShutdown   = 1053
	codeParse            = 1064
	codeNoSuchThread     = 1094
	codeTableFull        = 1114
	codePacketTooLarge   = 1153
	codeUserLimit        = 1226
	codeSpecificDenied   = 1227
	codeInterrupted      = 1317
	codeNoPassword       = 1698
	codeMalformed        = 1835
	codeConnectionKilled = 1927
	codeStatementTimeout = 1969
	codeSequenceRunOut   = 4084
)

// errorFor gives a denial the code and SQLSTATE of the server's nearest error.
func errorFor(d *proxy.Denial) *serverError {
	switch d.Kind {
	case proxy.Blocked:
		return &serverError{codeSpecificDenied, "42000", d.Error()}
	case proxy.TimedOut:
		return &serverError{codeStatementTimeout, "70100", d.Error()}
	case proxy.TooLarge:
		// Not the server's 08S01, which tells pools that the connection is lost.
		return &serverError{codePacketTooLarge, "HY000", d.Error()}
	case proxy.StorageFull:
		return &serverError{codeTableFull, "HY000", d.Error()}
	case proxy.Busy:
		return &serverError{codeUserLimit, "42000", d.Error()}
	case proxy.WrongPassword, proxy.LoginRefused:
		return &serverError{codeAccessDenied, "28000", d.Error()}
	case proxy.Unavailable:
		return &serverError{codeServerShutdown, "08S01", d.Error()}
	default:
		return &serverError{codeConnectionKilled, "70100", d.Error()}
	}
}

func unknownCommand() *serverError {
	return &serverError{codeUnknownCommand, "08S01", "Unknown command"}
}

func malformedPacket() *serverError {
	return &serverError{codeMalformed, "HY000", "Malformed communication packet"}
}

func accessDenied(h hello) *serverError {
	using := "YES"
	if len(h.proof) == 0 {
		using = "NO"
	}
	return &serverError{codeAccessDenied, "28000", fmt.Sprintf("Access denied for user '%.80s'@'%%' (using password: %s)", h.user, using)}
}

// deniesAccount reports whether a login failed on the account or its rights, which the gate can repair.
func (e *serverError) deniesAccount() bool {
	return e.code == codeAccessDenied || e.code == codeNoPassword || e.code == codeDatabaseDenied
}

// signal returns a statement that fails with e, so that SHOW ERRORS has it too.
func (e *serverError) signal() []byte {
	return fmt.Appendf(nil, "SIGNAL SQLSTATE '%s' SET MYSQL_ERRNO = %d, MESSAGE_TEXT = _utf8mb4 x'%x'", e.state, e.code, e.message)
}
