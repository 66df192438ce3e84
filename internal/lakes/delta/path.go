package delta

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/storage/store"
)

var absoluteURI = regexp.MustCompile(`^(/|[A-Za-z][A-Za-z0-9+.-]*:/)`)

// identityOf decodes a path of the log, which is a URI. As for Spark, /a, file:/a and file:///a are one file.
// A relative path is given a leading "./", so that no decoded name can pass for an absolute one.
func identityOf(uri string) (string, error) {
	if uri == "" {
		return "", errors.New("a file has no path")
	}
	decoded, err := url.PathUnescape(uri)
	if err != nil {
		return "", fmt.Errorf("the path %q is not a URI", uri)
	}
	if !absoluteURI.MatchString(uri) {
		return "./" + decoded, nil
	}

	if rest, isLocal := strings.CutPrefix(decoded, "file:///"); isLocal {
		return "/" + rest, nil
	}
	hasHost := strings.HasPrefix(decoded, "file://")
	if hasHost {
		return decoded, nil
	}
	return strings.TrimPrefix(decoded, "file:"), nil
}

// locate returns the place of what a path of the log names, which may lie outside the table's folder.
func (t *table) locate(uri string) (store.Location, error) {
	identity, err := identityOf(uri)
	if err != nil {
		return store.Location{}, err
	}

	folder := t.folder.Location
	if strings.HasPrefix(identity, "./") {
		key := path.Clean(identity)
		if store.CheckKey(key) == nil {
			return folder.Join(key), nil
		}
		return lakes.ParseURI(folder.String()+"/"+key, folder)
	}

	startsAtBucket := strings.HasPrefix(uri, "/") && !folder.IsLocal()
	if startsAtBucket {
		bucket, _ := folder.Top()
		return lakes.ParseURI(bucket.String()+identity, folder)
	}
	return lakes.ParseURI(identity, folder)
}
