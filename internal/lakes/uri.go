package lakes

import (
	"strings"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// ourSchemes has the names under which other systems know the stores that rlfs reads.
var ourSchemes = map[string]string{
	"s3": "s3", "s3a": "s3", "s3n": "s3",
	"gs": "gs", "gcs": "gs",
	"azblob": "azblob", "az": "azblob", "azure": "azblob",
	"abfs": "azblob", "abfss": "azblob", "wasb": "azblob", "wasbs": "azblob",
}

// ParseURI returns the place that a lake's metadata records as an absolute path or URI. The text is taken as it is,
// with no percent-decoding. A lake is not trusted to say how a store is reached, so a ? is part of the name, an Azure
// account is ignored, and the settings are those of settingsFrom if that is in the same kind of store.
//
// It makes no request, and does not say whether the place is allowed. Its errors are of the kind fault.Invalid.
func ParseURI(text string, settingsFrom store.Location) (store.Location, error) {
	if strings.HasPrefix(text, "/") {
		return parseLocalPath(text, text)
	}

	scheme, rest, _ := strings.Cut(text, ":")
	scheme = strings.ToLower(scheme)
	if scheme == "file" {
		return parseLocalPath(text, withoutLocalHost(rest))
	}

	rest, hasAuthority := strings.CutPrefix(rest, "//")
	ours, isKnown := ourSchemes[scheme]
	if !isKnown || !hasAuthority {
		return store.Location{}, fault.Invalid.Errorf("%s is not an absolute path in a folder, S3, GCS or Azure", withoutUser(text))
	}

	bucket, key, _ := strings.Cut(rest, "/")
	if ours == "azblob" {
		bucket, _, _ = strings.Cut(bucket, "@") // as in container@account.dfs.core.windows.net
	}
	top, err := store.Parse(ours + "://" + bucket)
	if err != nil || strings.Contains(bucket, "?") {
		return store.Location{}, fault.Invalid.Errorf("%s does not start with a bucket's name", withoutUser(text))
	}

	key = strings.TrimSuffix(key, "/")
	if key != "" && store.CheckKey(key) != nil {
		return store.Location{}, fault.Invalid.Errorf("%q is not a plain path: it has an empty, . or .. part, or is not text", text)
	}
	return top.Join(key).WithSettingsOf(settingsFrom), nil
}

// withoutLocalHost takes what follows file: in file:/a, file:///a or file://localhost/a, and returns /a.
// For any other host, what it returns does not start with a slash.
func withoutLocalHost(rest string) string {
	afterSlashes, hasHost := strings.CutPrefix(rest, "//")
	if !hasHost {
		return rest
	}
	return strings.TrimPrefix(afterSlashes, "localhost")
}

func parseLocalPath(text, path string) (store.Location, error) {
	if !strings.HasPrefix(path, "/") || strings.ContainsRune(path, 0) {
		return store.Location{}, fault.Invalid.Errorf("%q is not an absolute path on this machine", withoutUser(text))
	}

	location, err := store.Parse(path)
	if err != nil {
		return store.Location{}, fault.Invalid.Errorf("%s: %s", text, err.Error())
	}
	return location, nil
}

// withoutUser drops the keys that old Hadoop URIs have before the bucket's name.
func withoutUser(text string) string {
	scheme, rest, _ := strings.Cut(text, "://")
	user, afterUser, hasUser := strings.Cut(rest, "@")
	beforePath, _, _ := strings.Cut(user, "/")
	hasPassword := hasUser && strings.Contains(beforePath, ":")
	if !hasPassword {
		return text
	}
	return scheme + "://" + afterUser
}
