package store

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A location's path is stored with gocloud.dev's escapes, such as __0x5c__ for a backslash on Azure, because lakes
// were written through it and must stay where they are. Keys need none: those that rlfs makes have no odd
// character, and other programs' objects must be read by their true names.

// azureAsTyped undoes the escapes that would hide a Hive folder such as city=a%2Fb.
var azureAsTyped = strings.NewReplacer("__0x22__", `"`, "__0x23__", "#", "__0x25__", "%", "__0x3f__", "?")

// storedPrefix is what the names of a location's objects begin with.
func storedPrefix(location Location) string {
	if location.path == "" {
		return ""
	}
	prefix := location.path + "/"

	switch location.scheme {
	case "s3":
		return escapeName(prefix, func(c byte) bool { return c < ' ' })
	case "gs":
		return escapeName(prefix, func(c byte) bool { return c == '\n' || c == '\r' })
	}
	escaped := escapeName(prefix, func(c byte) bool { return c < ' ' || strings.IndexByte("\"#%?\\\x7f", c) >= 0 })
	return azureAsTyped.Replace(escaped)
}

// escapeName goes backwards, since it also escapes what would look like an escape in its own result.
func escapeName(name string, isOdd func(byte) bool) string {
	escaped := ""
	for i := len(name) - 1; i >= 0; i-- {
		plain := name[i:i+1] + escaped
		looksLikeParent := strings.HasSuffix(name[:i+1], "../")
		if isOdd(name[i]) || looksLikeParent || beginsWithEscape(plain) {
			escaped = fmt.Sprintf("__%#x__%s", name[i], escaped)
		} else {
			escaped = plain
		}
	}
	return escaped
}

var leadingEscape = regexp.MustCompile(`^__0x([^_]*)__`)

func beginsWithEscape(text string) bool {
	match := leadingEscape.FindStringSubmatch(text)
	if match == nil {
		return false
	}
	_, err := strconv.ParseInt(match[1], 16, 32)
	return err == nil
}
