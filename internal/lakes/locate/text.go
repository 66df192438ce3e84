package locate

import (
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rlfs/rlfs/internal/lakes/ducklake"
	"github.com/rlfs/rlfs/internal/storage/store"
)

const (
	duckLakePrefix = "ducklake:"
	restPrefix     = "iceberg+"
)

// IsAddress reports whether a text names a catalog, and so is no path.
func IsAddress(text string) bool { return isDuckLake(text) || isREST(text) || isBareServer(text) }

func isDuckLake(text string) bool { return strings.HasPrefix(text, duckLakePrefix) }

// isBareServer reports whether a text is a DuckLake's address without its prefix. Taken for a path, it would be shown with its password.
func isBareServer(text string) bool {
	return strings.HasPrefix(text, "postgres:") || strings.HasPrefix(text, "postgresql:")
}

func isREST(text string) bool {
	return strings.HasPrefix(text, restPrefix+"https://") || strings.HasPrefix(text, restPrefix+"http://")
}

// splitPath returns the path or URL in a text, and what stands before it. The path is empty for a server's address.
func splitPath(text string) (prefix, place string) {
	if isREST(text) || isBareServer(text) || ducklake.IsServer(text) {
		return text, ""
	}
	prefix, place = ducklake.CutFilePrefix(text)
	return prefix, strings.TrimPrefix(place, "file://")
}

// Absolute spells a source so that it does not depend on the working folder. A relative path starts at dir,
// or if that is empty at the working folder. Links stay, since a table is named as it was typed.
func Absolute(text, dir string) (string, error) {
	prefix, place := splitPath(text)
	hasPassword := ducklake.Redact(text) != text // which would pass for a folder's name once a path stood before it
	if place == "" || store.IsURL(place) || hasPassword {
		return text, nil
	}

	if !filepath.IsAbs(place) {
		place = filepath.Join(dir, place)
	}
	absolute, err := filepath.Abs(place)
	if err != nil {
		return "", err
	}
	return prefix + absolute, nil
}

// Redact returns a source without its password and its settings, so that it is safe to print and to store.
func Redact(text string) string {
	if isBareServer(text) {
		return strings.TrimPrefix(Redact(duckLakePrefix+text), duckLakePrefix)
	}
	if ducklake.IsServer(text) {
		withoutSettings, _, _ := strings.Cut(ducklake.Redact(text), "?")
		return withoutSettings
	}

	prefix, place := ducklake.CutFilePrefix(text)
	if !store.IsURL(place) { // it may be a server's address with a mistyped prefix
		return ducklake.Redact(text)
	}
	return prefix + redactURL(place)
}

// WithoutPassword is Redact, except that it keeps the settings which say where a lake is. The source must have been opened.
func WithoutPassword(text string) string {
	if ducklake.IsServer(text) {
		return ducklake.Redact(text)
	}
	return text // any other kind is refused if it has a password, or a setting that is not known
}

// redactURL does not parse, since a password that was not escaped may hold a slash or a question mark.
func redactURL(text string) string {
	scheme, rest, _ := strings.Cut(text, "://")
	host := rest[:strings.IndexAny(rest+"/", "/?")]

	switch {
	case strings.Contains(host, "@"):
		rest = rest[strings.LastIndexByte(host, '@')+1:]
	case !hostAndPort.MatchString(host): // it is the start of a password
		_, rest, _ = strings.Cut(rest, "@")
	}
	rest, _, _ = strings.Cut(rest, "?")
	return scheme + "://" + rest
}

var hostAndPort = regexp.MustCompile(`^(\[[^\]]*\]|[^:]*)(:\d+)?$`)

var (
	oddCharacters = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)
	databaseName  = regexp.MustCompile(`(?:^|[:\s])(?:dbname|database)\s*=\s*'?([^\s']+)`)
)

// Name returns a short name for a source among several. It has only letters, digits, dots, dashes and underscores.
func Name(text string) string {
	const longest = 64
	name := oddCharacters.ReplaceAllString(rawName(text), "_")
	name = strings.TrimLeft(name, ".-")
	if strings.Trim(name, "_") == "" {
		return "lake"
	}
	return name[:min(len(name), longest)]
}

func rawName(text string) string {
	if isREST(text) {
		return restName(text)
	}
	if ducklake.IsServer(text) {
		return serverName(Redact(text))
	}

	name := tableName(text)
	isCatalog := isDuckLake(text) || catalogEnding.MatchString(name)
	if isCatalog {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

var catalogEnding = regexp.MustCompile(`\.(ducklake|duckdb|sqlite)$`)

func restName(text string) string {
	address, err := url.Parse(text)
	if err != nil {
		return ""
	}
	warehouse := address.Query().Get("warehouse")
	if warehouse != "" {
		return path.Base(Redact(warehouse))
	}

	address, err = url.Parse(Redact(text))
	if err != nil {
		return ""
	}
	return address.Hostname()
}

// serverName takes an address that has no password.
func serverName(address string) string {
	match := databaseName.FindStringSubmatch(address)
	if match != nil {
		return match[1]
	}
	if strings.Contains(address, "://") {
		return path.Base(address)
	}
	return "ducklake"
}

var metadataFile = regexp.MustCompile(`\.metadata\.json(\.gz)?$`)

// tableName is the last name in a path as it was typed, or for a file of Iceberg's metadata, that of the table's folder.
func tableName(text string) string {
	_, place := splitPath(Redact(text))
	if !store.IsURL(place) {
		absolute, err := filepath.Abs(place)
		if err == nil {
			place = absolute
		}
	}

	if metadataFile.MatchString(place) {
		place = strings.TrimSuffix(path.Dir(place), "/metadata")
	}
	return path.Base(place)
}
