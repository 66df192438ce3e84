package hive

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/model/names"
)

// Constants returns the columns in a file's path, which is relative to the folder that the user gave.
func Constants(relative string) (constants []*api.Constant) {
	for folder := range strings.SplitSeq(path.Dir(relative), "/") {
		constant := parseKey(folder)
		if constant != nil {
			constants = append(constants, constant)
		}
	}
	return constants
}

// parseKey returns nil for a folder that is not named key=value.
func parseKey(folder string) *api.Constant {
	key, value, hasEquals := strings.Cut(folder, "=")
	if !hasEquals || key == "" {
		return nil
	}

	constant := &api.Constant{Column: unescape(key)}
	if value != names.HiveNull && value != "NULL" { // older DuckDB wrote the second
		constant.Value = new(unescape(value))
	}
	return constant
}

// IsKey reports whether a folder is named key=value.
func IsKey(folder string) bool { return parseKey(path.Base(folder)) != nil }

func unescape(text string) string {
	unescaped, err := url.PathUnescape(text)
	if err != nil || !utf8.ValidString(unescaped) {
		return text
	}
	return unescaped
}

// columnLike tells a key from a chance = in a folder that the user did not point at, such as
// "smb-share:server=nas" or the padding of base64.
var columnLike = regexp.MustCompile(`^[\pL_][\pL\pN_ .-]*$`)

// parseOuterKey is parseKey for a folder that the user did not point into.
func parseOuterKey(folder string) *api.Constant {
	isPadding := strings.HasSuffix(folder, "==")
	if isPadding || !utf8.ValidString(folder) {
		return nil
	}

	constant := parseKey(folder)
	if constant == nil || !columnLike.MatchString(constant.Column) {
		return nil
	}
	return constant
}

// outerConstants returns the columns in the whole path of a folder, outermost first. The keys at the path's end
// have the scope of a parent. Those above a folder that is no key have that of an ancestor, and are less sure to be meant.
func outerConstants(folder string) (constants []*api.Constant) {
	scope := api.KeyScope_KEY_SCOPE_PARENT
	for _, name := range slices.Backward(strings.Split(folder, "/")) {
		constant := parseOuterKey(name)
		if constant == nil {
			scope = api.KeyScope_KEY_SCOPE_ANCESTOR
			continue
		}

		constant.Scope = scope
		if strings.HasSuffix(name, "=") { // an empty value, or a shorter padding
			constant.Scope = api.KeyScope_KEY_SCOPE_ANCESTOR
		}
		constants = append(constants, constant)
	}

	slices.Reverse(constants)
	return constants
}

// constants are the columns in a folder's own path. A link, such as "latest", may hide some.
func (t Target) constants() []*api.Constant {
	typed := outerConstants(t.Typed)
	return append(withoutKeysOf(outerConstants(t.Path), typed), typed...)
}

// withoutKeysOf returns the constants whose keys the others lack.
func withoutKeysOf(constants, others []*api.Constant) []*api.Constant {
	return slices.DeleteFunc(constants, func(c *api.Constant) bool {
		return slices.ContainsFunc(others, func(other *api.Constant) bool { return other.Column == c.Column })
	})
}
