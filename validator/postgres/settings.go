package postgres

import (
	"regexp"
	"strconv"
	"strings"
)

const (
	maxMemorySetting   = 64 << 20
	maxParallelSetting = 2
)

// settingRule returns the rule that giving a setting a value meets, or "". A
// value that cannot be known is passed as "", which no guarded setting accepts.
func settingRule(name, value string) string {
	name = strings.ToLower(name)
	rule, harmless := "memory_setting", false
	switch name {
	case "client_encoding":
		rule, harmless = "text_setting", asciiSafeEncoding.MatchString(value)
	case "role":
		rule, harmless = "set_role", value == "none"
	case "session_authorization":
		rule = "set_role"
	case "work_mem", "maintenance_work_mem", "logical_decoding_work_mem", "vacuum_buffer_usage_limit":
		harmless = atMost(value, 1<<10, maxMemorySetting)
	case "temp_buffers":
		harmless = atMost(value, 8<<10, maxMemorySetting)
	case "hash_mem_multiplier", "max_parallel_workers", "max_parallel_workers_per_gather", "max_parallel_maintenance_workers":
		harmless = atMost(value, 1, maxParallelSetting)
	case "temp_file_limit", "max_stack_depth":
	default:
		rule, harmless = "server_setting", !isInternalSetting(name)
	}
	if harmless {
		return ""
	}
	return rule
}

var (
	// In these encodings a byte below 0x80 is always that ASCII character, so they
	// all lex alike. In SJIS, GBK and their kin a backslash can be half a character.
	asciiSafeEncoding = regexp.MustCompile(`^'?(?i:utf[-_]?8|unicode|sql_ascii|latin-?\d+|iso[-_]?8859[-_]?\d+|win(dows)?-?(125\d|866|874)|koi8-?[ru]?)'?$`)
	// The server also reads octal, hexadecimal and exponents. Those are refused.
	quantity        = regexp.MustCompile(`^(0|[1-9]\d*(?:\.\d+)?) *(B|kB|MB|)$`)
	internalSetting = regexp.MustCompile(`^(port|listen_addresses|cluster_name|session_replication_role|lo_compat_privileges|zero_damaged_pages|commit_delay|` +
		`(unix_socket|ssl|log|syslog|krb|allow|ignore|primary|wal_consistency|debug_print)_\w+|` +
		`\w+_(file|directory|directories|command|library|libraries|library_path|control_path|keyfile))$`)
)

// atMost reports whether a value, in the setting's own unit unless it names one, is within the limit.
func atMost(value string, unit, limit float64) bool {
	m := quantity.FindStringSubmatch(value)
	if m == nil {
		return false
	}
	switch m[2] {
	case "B":
		unit = 1
	case "kB":
		unit = 1 << 10
	case "MB":
		unit = 1 << 20
	}
	n, err := strconv.ParseFloat(m[1], 64)
	return err == nil && n*unit <= limit
}

// isInternalSetting reports whether a lower-case name is that of one of the server's
// paths, addresses, logs or safety switches, as opposed to a session's own setting.
func isInternalSetting(name string) bool { return internalSetting.MatchString(name) }
