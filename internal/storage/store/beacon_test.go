package store_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

func openBehind(t *testing.T, intercept func(http.ResponseWriter, *http.Request) bool) *store.Store {
	for _, variable := range rig.Environment(t.TempDir(), "") {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	bucket := rig.FakeS3(t)
	bucket.Intercept(intercept)
	return open(t, bucket.URL("lake"))
}

func TestABeaconLeavesNoOldVersions(t *testing.T) {
	for name, c := range map[string]struct {
		versioned    bool
		deleteStatus int
		wantDeleted  []string
		wantWarnings int
	}{
		"no versioning":            {false, http.StatusNoContent, nil, 0},
		"versioning":               {true, http.StatusNoContent, []string{"v1", "v2", "v3"}, 0},
		"versions that are gone":   {true, http.StatusNotFound, []string{"v1"}, 0},
		"versions that are locked": {true, http.StatusForbidden, []string{"v1"}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			var puts, warnings int
			var deleted []string
			objects := openBehind(t, func(w http.ResponseWriter, r *http.Request) bool {
				_, _ = io.Copy(io.Discard, r.Body)
				if r.Method == http.MethodDelete {
					deleted = append(deleted, r.URL.Query().Get("versionId"))
					w.WriteHeader(c.deleteStatus)
				} else if c.versioned {
					puts++
					w.Header().Set("X-Amz-Version-Id", fmt.Sprint("v", puts))
				}
				return true
			})

			beacon := objects.NewBeacon("writer/1")
			for range 4 {
				err := beacon.Put(t.Context(), []byte("now"))
				if errors.Is(err, store.ErrVersionsKept) {
					warnings++
					continue
				}
				rig.Check(t, err)
			}
			if !slices.Equal(deleted, c.wantDeleted) || warnings != c.wantWarnings {
				t.Errorf("it deleted %q, with %d warnings", deleted, warnings)
			}
		})
	}
}
