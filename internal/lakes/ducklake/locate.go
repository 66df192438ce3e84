package ducklake

import (
	"path/filepath"
	"strings"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// ourSchemes has the other names that DuckDB knows stores by.
var ourSchemes = map[string]string{"gcs://": "gs://", "az://": "azblob://", "azure://": "azblob://", "s3a://": "s3://", "r2://": "s3://"}

// locate returns where a file of a table is. It has the data path's settings if it is in the same kind of store.
func (c *contents) locate(t *tableRows, file pathPart) (store.Location, error) {
	parts := []pathPart{{text: c.data.String()}}
	name := t.names[len(t.names)-1]
	if holder := c.schema(name.schema); holder != nil {
		parts = append(parts, holder.path)
	}
	path := joinPath(c.home, append(parts, name.path, file)...)

	if key, inside := c.data.KeyOf(path); inside {
		return c.data.Join(key), nil
	}
	location, err := store.Parse(path)
	if err != nil {
		return store.Location{}, fault.Invalid.Errorf("%s: %s", path, err.Error())
	}
	return location.WithSettingsOf(c.data), nil
}

// joinPath joins the parts of a file's path, as far as each is relative. A path that is not relative,
// and not absolute either, starts at home, which is the catalog's folder.
func joinPath(home string, parts ...pathPart) string {
	var joined string
	for _, part := range parts {
		if !part.relative || joined == "" {
			joined = part.text
			continue
		}
		joined = strings.TrimSuffix(joined, "/") + "/" + part.text
	}

	joined = strings.TrimPrefix(joined, "file://")
	for alias, scheme := range ourSchemes {
		if rest, ok := strings.CutPrefix(joined, alias); ok {
			return scheme + rest
		}
	}
	if strings.Contains(joined, "://") || filepath.IsAbs(joined) {
		return joined
	}
	if store.IsURL(home) {
		scheme, rest, _ := strings.Cut(home, "://")
		bucket, folder, _ := strings.Cut(rest, "/")
		return scheme + "://" + bucket + filepath.Join("/", folder, joined)
	}
	return filepath.Join(home, joined)
}

// IsURL reports whether what was given as a catalog's path is a URL.
func IsURL(path string) bool {
	scheme, _, found := strings.Cut(path, "://")
	return found && !strings.Contains(scheme, "/")
}
