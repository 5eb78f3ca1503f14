package mariadb

import (
	"fmt"
	"slices"
	"strings"
)

// The variables that hold the server's paths, addresses and secrets, by how their names
// end, start or are spelled. Every account can read them. Drivers need many of the others.
// A plugin's secret under another name can still be read with SELECT @@name.
const (
	secretEnds = "dir _dirs _directory _dictionary _file _path _filename _basename " +
		"_port _address _addresses _url _proxy _password _token _secret filekey"
	secretStarts = "ssl_ report_ wsrep_ s3_ feedback_ gssapi_ hashicorp_ aws_ server_audit_ replicate_"
	secretNames  = "hostname port socket log_error log_bin_index relay_log relay_log_index secure_file_priv " +
		"proxy_protocol_networks server_uid init_slave innodb_ft_aux_table binlog_do_db binlog_ignore_db"
	// galeraSwitch starts like Galera's addresses, and is how tools ask whether there is a cluster.
	galeraSwitch = "wsrep_on"

	// secretStatus are the starts of the status values that hold a path or an address.
	secretStatus = "innodb_buffer_pool_dump_status innodb_buffer_pool_load_status binlog_snapshot_file wsrep_"
	// secretValue matches a path or an IPv4 address, under whatever name a plugin or a later server has it.
	secretValue = `(^|[\s=:;,'"])(\.*/|[a-z]:\\)|\d+(\.\d+){3}`
)

// revealsServer reports whether a variable, in lower case, holds a path, an address or
// a secret. The name may be a LIKE pattern with no %, so its underscores match anything.
func revealsServer(name []byte) bool {
	n := len(name)
	return string(name) != galeraSwitch && (anyWord(secretEnds, func(end string) bool { return n >= len(end) && matches(name[n-len(end):], end) }) ||
		anyWord(secretStarts, func(start string) bool { return n >= len(start) && matches(name[:len(start)], start) }) ||
		anyWord(secretNames, func(whole string) bool { return matches(name, whole) }))
}

// reachesSecretStatus reports whether a LIKE pattern, in lower case, may match one of secretStatus.
func reachesSecretStatus(pattern []byte) bool {
	if wild := slices.Index(pattern, '%'); wild >= 0 {
		pattern = pattern[:wild]
	}
	return anyWord(secretStatus, func(start string) bool {
		n := min(len(pattern), len(start))
		return matches(pattern[:n], start[:n])
	})
}

func anyWord(words string, holds func(string) bool) bool {
	for word := range strings.SplitSeq(words, " ") {
		if holds(word) {
			return true
		}
	}
	return false
}

func matches(pattern []byte, word string) bool {
	if len(pattern) != len(word) {
		return false
	}
	for i, c := range pattern {
		if c != word[i] && c != '_' {
			return false
		}
	}
	return true
}

// listOrder is the order of SHOW's rows.
const listOrder = "ORDER BY CAST(LOWER(Variable_name) AS BINARY)"

// blankedList returns a query with the columns and rows of SHOW VARIABLES or SHOW
// STATUS, in which secrets are empty. A WHERE put after it sees only what it gives.
func blankedList(global, status bool) string {
	either := func(words string) string { return "(" + strings.ReplaceAll(words, " ", "|") + ")" }
	table, name := "variables", "LOWER(variable_name)"
	secret := fmt.Sprintf("%s$|^(?!%s$)%s|^%s$", either(secretEnds), galeraSwitch, either(secretStarts), either(secretNames))
	if status {
		// The table has its names in capitals, and tools look them up as SHOW spells them.
		table, name = "status", "REPLACE(CONCAT(LEFT(variable_name, 1), LOWER(MID(variable_name, 2))), 'Wsrep', 'wsrep')"
		secret = "^" + either(secretStatus)
	}
	scope := "session"
	if global {
		scope = "global"
	}
	// Every sql_mode reads hexadecimal alike.
	return fmt.Sprintf("SELECT * FROM (SELECT %s AS Variable_name, "+
		"IF(variable_name REGEXP _latin1 x'%x' OR variable_value REGEXP _latin1 x'%x' OR variable_value = @@hostname, '', variable_value) AS Value "+
		"FROM information_schema.%s_%s) AS %[4]s_%[5]s",
		name, secret, secretValue, scope, table)
}
