package store

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Location is a local path, or a path in a bucket with the settings that reach it.
type Location struct {
	scheme string // empty for a local path
	bucket string
	path   string // local: absolute, links resolved; in a bucket: no slash at either end
	query  string
}

// IsURL reports whether a text starts with a scheme. A path such as a/b://c does not.
func IsURL(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && !strings.Contains(scheme, "/")
}

// Parse reads a local path or an s3://, gs:// or azblob:// URL.
func Parse(text string) (Location, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	switch {
	case text == "":
		return Location{}, fault.Usage.Errorf("the path is empty; give a folder or an s3://, gs:// or azblob:// URL")
	case strings.HasPrefix(text, "ducklake:"): // which may have a password, and so must not become a path
		return Location{}, fault.Usage.Errorf("a ducklake: address names a catalog, which rlfs only reads; give a folder or a bucket here, and to change its tables, rlfs import them first")
	case !IsURL(text):
		return parseLocal(text)
	case scheme == "file":
		return parseLocal(rest)
	case scheme != "s3" && scheme != "gs" && scheme != "azblob":
		return Location{}, fault.Usage.Errorf("%s:// is not supported; give a folder or an s3://, gs:// or azblob:// URL", scheme)
	}
	return parseBucket(scheme, rest)
}

// parseBucket reads what follows :// in a URL.
func parseBucket(scheme, rest string) (Location, error) {
	// The path is taken as typed, as the clouds' own tools do: a Hive folder may be named a%2Fb.
	rest, query, _ := strings.Cut(rest, "?")
	bucket, key, _ := strings.Cut(rest, "/")
	if bucket == "" || strings.ContainsAny(bucket, "@: ") {
		return Location{}, fault.Usage.Errorf("a %s:// URL starts with a bucket's name; credentials come from the environment, and a host goes in ?endpoint=", scheme)
	}

	l := Location{scheme: scheme, bucket: bucket, path: strings.Trim(key, "/"), query: query}
	if _, err := url.ParseQuery(query); err != nil {
		return Location{}, fault.Usage.Errorf("%s: the settings after ? are malformed", l)
	}
	if l.path != "" && CheckKey(l.path) != nil {
		return Location{}, fault.Usage.Errorf("%s: the path has an empty, . or .. part", l)
	}
	return l, nil
}

func parseLocal(text string) (Location, error) {
	resolved, err := RealPath(text)
	if err != nil {
		return Location{}, err
	}
	return Location{path: resolved}, nil
}

// RealPath makes a path absolute and resolves the links in as much of it as exists.
func RealPath(text string) (string, error) {
	absolute, err := filepath.Abs(text)
	if err != nil {
		return "", err
	}

	existing := absolute
	missing := ""
	for {
		resolved, err := filepath.EvalSymlinks(existing)
		if err == nil {
			return filepath.Join(resolved, missing), nil
		}

		parent := filepath.Dir(existing)
		if parent == existing {
			return "", errors.Join(err, ErrNoRoot)
		}
		missing = filepath.Join(filepath.Base(existing), missing)
		existing = parent
	}
}

// CheckKey refuses a key that could name something outside the store's location.
func CheckKey(key string) error {
	if !isPlainPath(key) {
		return fmt.Errorf("%w: %q is not a plain relative path", ErrRefused, key)
	}
	return nil
}

func isPlainPath(key string) bool {
	for part := range strings.SplitSeq(key, "/") {
		if part == "" || part == "." || part == ".." {
			return false
		}
	}
	return utf8.ValidString(key) && !strings.ContainsRune(key, 0)
}

// IsLocal reports whether the location is on this machine's file system.
func (l Location) IsLocal() bool { return l.scheme == "" }

// String is the location without its settings, so it is safe to print and to store.
func (l Location) String() string {
	if l.IsLocal() || l.IsNamed() {
		return l.path
	}
	return l.scheme + "://" + path.Join(l.bucket, l.path)
}

// URL is the location with its settings, as Parse takes it.
func (l Location) URL() string {
	if l.query == "" {
		return l.String()
	}
	return l.String() + "?" + l.query
}

// Identity is equal for two spellings of one place.
func (l Location) Identity() string {
	if l.IsNamed() {
		return l.bucket
	}
	settings := l.settings()
	endpoint := strings.TrimSuffix(settings.Get("endpoint"), "/")
	return strings.Join([]string{l.String(), endpoint, settings.Get("storage_account"), settings.Get("domain")}, "\n")
}

func (l Location) settings() url.Values {
	settings, _ := url.ParseQuery(l.query) // checked by Parse
	return settings
}

// parseSwitch reads a setting that is true or false, and false if it is not given.
func parseSwitch(name, text string) (bool, error) {
	if text == "" {
		return false, nil
	}
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, fmt.Errorf("%s is %q, not true or false", name, text)
	}
	return on, nil
}

// Join returns the location of a key under l.
func (l Location) Join(key string) Location {
	l.path = path.Join(l.path, key)
	return l
}

// Split returns the folder that holds l, and l's name in it.
func (l Location) Split() (Location, string) {
	folder, name := path.Split(l.path)
	l.path = folder
	if folder != "/" {
		l.path = strings.TrimSuffix(folder, "/")
	}
	return l, name
}

// Top returns the whole bucket that holds l, and l's key in it.
func (l Location) Top() (Location, string) {
	key := l.path
	l.path = ""
	return l, key
}

// KeyOf returns the key under l of what String calls name, or false if that lies outside l.
// The key is empty if name is l itself.
func (l Location) KeyOf(name string) (string, bool) {
	if name == l.String() {
		return "", true
	}
	key, ok := strings.CutPrefix(name, strings.TrimSuffix(l.String(), "/")+"/")
	return key, ok && CheckKey(key) == nil
}

// WithSettingsOf gives a location that has no settings those of another in the same kind of store.
func (l Location) WithSettingsOf(other Location) Location {
	if l.query == "" && l.scheme == other.scheme {
		l.query = other.query
	}
	return l
}
