package ducklake

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// schemaSetting names the schema that holds the catalog. It is rlfs's own, after DuckLake's option METADATA_SCHEMA.
const schemaSetting = "metadata_schema"

// shownSettings are those of a DSN that are known to hold no secret.
var shownSettings = []string{
	"host", "hostaddr", "port", "dbname", "database", "user", "service", "servicefile", "passfile", "options", "search_path", schemaSetting,
	"sslmode", "sslcert", "sslkey", "sslrootcert", "connect_timeout", "target_session_attrs", "application_name",
}

// dsn is what rlfs needs to know of a PostgreSQL connection string. The driver reads the rest.
type dsn struct {
	// text has the password, and shown lacks it.
	text, shown string
	schema      string
}

// parseDSN refuses any text in which it could not tell the password from the rest. Its errors quote nothing.
func parseDSN(text string) (dsn, error) {
	if strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://") {
		return parseURL(text)
	}
	return parseSettings(text)
}

var (
	setting = regexp.MustCompile(`(?s)^\s*(\w+)\s*=\s*('(?:[^'\\]|\\.)*'|(?:[^\s'\\]|\\.)(?:[^\s\\]|\\.)*|$)(?:\s|$)`)
	escape  = regexp.MustCompile(`(?s)\\(.)`)

	errBadSettings = fault.Usage.Errorf("the address is malformed; write it as host=HOST dbname=NAME user=USER, with 'quotes' around a value that has a space or is empty")
)

func parseSettings(text string) (dsn, error) {
	parsed := dsn{text: text}
	var shown []string
	for rest := text; strings.TrimSpace(rest) != ""; {
		match := setting.FindStringSubmatch(rest)
		if match == nil {
			return dsn{}, errBadSettings
		}
		rest = rest[len(match[0]):]

		name, value := match[1], match[2]
		if !slices.Contains(shownSettings, name) {
			continue
		}
		if mentionsPassword.MatchString(value) { // as in "user= password=x", or with ; between the settings
			return dsn{}, errBadSettings
		}
		if name == schemaSetting {
			parsed.schema = unquote(value)
		}
		shown = append(shown, name+"="+value)
	}

	parsed.shown = strings.Join(shown, " ")
	return parsed, nil
}

var mentionsPassword = regexp.MustCompile(`(?i)(password|passwd|pwd)\s*=|://.*@`)

func unquote(value string) string {
	if strings.HasPrefix(value, "'") {
		value = value[1 : len(value)-1]
	}
	return escape.ReplaceAllString(value, "$1")
}

const hostPattern = `(?:\[[^\]@/?#]*\]|[^\[\]:,@/?#]*)(?::\d*)?`

var (
	// postgresURL has groups for the scheme, the user, the hosts with the database, and the settings.
	postgresURL = regexp.MustCompile(`^(\w+://)(?:([^:@/?#]*)(?::[^@/?#]*)?@)?(` + hostPattern + `(?:,` + hostPattern + `)*(?:/[^@?#]*)?)(?:\?([^@#]*))?$`)

	errBadURL = fault.Usage.Errorf("the address is malformed; write it as postgresql://USER:PASSWORD@HOST:PORT/NAME, with %%40 for an @ in any part, and likewise for / ? # and %%")
)

func parseURL(text string) (dsn, error) {
	match := postgresURL.FindStringSubmatch(text)
	if match == nil {
		return dsn{}, errBadURL
	}
	scheme, user, place, query := match[1], match[2], match[3], match[4]
	if user != "" {
		user += "@"
	}

	parsed := dsn{text: text, shown: scheme + user + place}
	separator := "?"
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if !slices.Contains(shownSettings, name) {
			continue
		}
		value, err := url.PathUnescape(value)
		if err != nil {
			return dsn{}, errBadURL
		}
		if name == schemaSetting {
			parsed.schema = value
		}
		parsed.shown += separator + pair
		separator = "&"
	}

	if mentionsPassword.MatchString(strings.Replace(parsed.shown, "://", "", 1)) {
		return dsn{}, errBadURL
	}
	return parsed, nil
}
