package iceberg

import (
	"path"
	"strings"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// home finds the files that a table's metadata names. It records each in full, as of where the table was then.
type home struct {
	places  *store.Places
	objects *store.Store
	// recorded is the table's location as a plain path. It is empty if objects may be some other folder.
	recorded string
}

func newHome(places *store.Places, objects *store.Store, location string) *home {
	h := &home{places: places, objects: objects}
	if location != "" {
		h.recorded = plainPath(location)
	}
	return h
}

// homeOfMetadata is newHome for the folder in which the metadata was found.
// That is not the table's location if the table keeps its metadata apart.
func homeOfMetadata(places *store.Places, objects *store.Store, location string, m *metadata) *home {
	apart := string(m.Properties.MetadataPath)
	if apart != "" && plainPath(apart) != path.Join(plainPath(location), metadataFolder) {
		location = ""
	}
	return newHome(places, objects, location)
}

// plainPath gives one form to the spellings that writers mix within a table, such as file:/a, file:///a and /a.
// It is only for comparing.
func plainPath(recorded string) string {
	scheme, rest, hasScheme := strings.Cut(recorded, ":/")
	if !hasScheme || strings.Contains(scheme, "/") {
		return path.Clean(recorded)
	}

	switch scheme {
	case "file", "hdfs": // whose host may be left out
		if afterSlashes, hasHost := strings.CutPrefix(rest, "/"); hasHost {
			_, rest, _ = strings.Cut(afterSlashes, "/")
		}
		return path.Clean("/" + rest)
	case "s3a", "s3n":
		scheme = "s3"
	}
	return scheme + ":" + path.Clean("/"+rest)
}

// keyOf returns a file's key in the table's folder, or false if it was recorded elsewhere.
func (h *home) keyOf(recorded string) (string, bool) {
	if h.recorded == "" {
		return "", false
	}

	plain := plainPath(recorded)
	if h.recorded == "." {
		return plain, !store.IsOutside(recorded) && store.CheckKey(plain) == nil
	}
	key, isInside := strings.CutPrefix(plain, strings.TrimSuffix(h.recorded, "/")+"/")
	return key, isInside && store.CheckKey(key) == nil
}

// lastingName is a file's name wherever the table is moved.
func (h *home) lastingName(recorded string) string {
	if key, isInside := h.keyOf(recorded); isInside {
		return key
	}
	return recorded
}

// find returns the store that has a file, and its key there. It refuses a place that the user has not allowed.
func (h *home) find(recorded string) (*store.Store, string, error) {
	if key, isInside := h.keyOf(recorded); isInside {
		return h.objects, key, nil
	}

	location, err := lakes.ParseURI(recorded, h.objects.Location)
	if err != nil {
		return nil, "", fault.Invalid.Errorf("a file lies outside the Iceberg table's location: %w", err)
	}
	objects, key, err := h.places.Find(location.String())
	if err != nil {
		return nil, "", fault.Invalid.Errorf("%w", err)
	}
	return objects, key, nil
}

func (h *home) locate(recorded string) (store.Location, error) {
	objects, key, err := h.find(recorded)
	if err != nil {
		return store.Location{}, err
	}
	return objects.Location.Join(key), nil
}
