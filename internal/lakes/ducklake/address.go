package ducklake

import (
	"context"
	"regexp"
	"strings"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

var (
	// filePrefix matches what may stand before a catalog file's path or URL.
	filePrefix = regexp.MustCompile(`^ducklake:(?i:sqlite:|duckdb:)?`)
	// postgresPrefix matches what stands before a DSN, or runs into the scheme of one that is a URL.
	postgresPrefix = regexp.MustCompile(`^ducklake:(?i:postgres|postgresql):`)
	// otherServerPrefix matches the start of the address of a catalog in another server, and its group is the kind of server.
	otherServerPrefix = regexp.MustCompile(`^ducklake:((?i:mysql|md|motherduck|quack)):`)
)

// hidden stands for the part of an address that cannot be shown, since a password in it could not be told from the rest.
const hidden = "..."

func newKeeper(ctx context.Context, access lakes.Access, address string) (keeper, error) {
	if _, text, isPostgres := cutPostgres(address); isPostgres {
		return newPostgresKeeper(access, text)
	}
	if server := otherServerPrefix.FindStringSubmatch(address); server != nil {
		return nil, fault.Usage.Errorf("rlfs reads a DuckLake's catalog from a DuckDB file, SQLite or PostgreSQL, and not from %s", server[1])
	}

	_, place := CutFilePrefix(address)
	place = strings.TrimPrefix(place, "file://")
	if place == "" {
		return nil, fault.Usage.Errorf("the address lacks the path of the catalog's file")
	}
	if hasPassword(place) {
		return nil, fault.Usage.Errorf("a file's path takes no password; a catalog in PostgreSQL is written ducklake:postgres:DSN, and a bucket's credentials come from the environment")
	}
	return newFileKeeper(ctx, access, place)
}

// IsServer reports whether an address is that of a catalog in a server, whether or not rlfs can read that kind.
func IsServer(address string) bool {
	return postgresPrefix.MatchString(address) || otherServerPrefix.MatchString(address)
}

// CutFilePrefix splits the address of a catalog's file before its path or URL. The prefix may be empty.
func CutFilePrefix(address string) (prefix, place string) {
	prefix = filePrefix.FindString(address)
	return prefix, address[len(prefix):]
}

// cutPostgres splits an address before its DSN.
func cutPostgres(address string) (prefix, dsn string, isPostgres bool) {
	prefix = postgresPrefix.FindString(address)
	if prefix == "" {
		return "", "", false
	}
	if strings.HasPrefix(address[len(prefix):], "//") {
		prefix = "ducklake:"
	}
	return prefix, address[len(prefix):], true
}

// Redact returns an address without its password, fit to be shown and stored.
func Redact(address string) string {
	if prefix, text, isPostgres := cutPostgres(address); isPostgres {
		parsed, err := parseDSN(text)
		if err != nil {
			return prefix + hidden
		}
		return prefix + parsed.shown
	}
	if prefix := otherServerPrefix.FindString(address); prefix != "" {
		return prefix + hidden
	}

	prefix, place := CutFilePrefix(address)
	if hasPassword(strings.TrimPrefix(place, "file://")) {
		return prefix + hidden
	}
	return address
}

var (
	passwordSetting = regexp.MustCompile(`(?i)(^|[\s:;?&])(ssl)?(password|passwd|pwd)\s*=`)
	passwordInURL   = regexp.MustCompile(`^[^/]*://[^/]*:[^?]*@`)
)

// hasPassword reports whether what stands for a file's place looks like a server's address with a password, under a mistyped prefix.
func hasPassword(place string) bool {
	return passwordSetting.MatchString(place) || passwordInURL.MatchString(place)
}
