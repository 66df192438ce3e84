package catalog

import (
	"context"
	"errors"
	"strings"

	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// outsideStarts are how the names of objects outside a root begin.
var outsideStarts = []string{"/", "azblob://", "gs://", "s3://"}

// mostOutsideSteps bounds the records that Unreachable looks at, however large the catalog is.
const mostOutsideSteps = 256

// Unreachable returns some folders and bucket prefixes that hold objects of the root which places do not
// allow. It jumps over each folder that it has met, and so reads little.
func (c *Catalog) Unreachable(ctx context.Context, places *Places) ([]string, error) {
	var folders []string
	steps := 0
	for _, start := range outsideStarts {
		it := c.under(ctx, objectPrefix+start)
		for ; steps < mostOutsideSteps && it.Next(); steps++ {
			name, _ := splitObjectKey(it.Key())
			object, err := decode[ObjectRecord](it.Key(), it.Value()) // an object's own record is its first
			if err != nil {
				return nil, err
			}

			// The names that start with this need no look of their own.
			var settled string
			holder, _, err := places.Find(name)
			switch {
			case err == nil:
				settled = withSlash(holder.Location.String())
			case errors.Is(err, store.ErrNotAllowed) && !object.Condemned:
				folders = addFolder(folders, store.DataFolder(strings.Clone(name)))
				settled = withSlash(folders[len(folders)-1])
			default:
				settled = name + "\x00"
			}
			it.Seek(lsm.PrefixEnd(objectPrefix + settled))
		}
		if it.Err() != nil {
			return nil, it.Err()
		}
	}
	return folders, nil
}

func withSlash(folder string) string { return strings.TrimSuffix(folder, "/") + "/" }

// addFolder adds a folder to sorted ones. If it lies beside the last, or above it, their parent stands for both.
func addFolder(folders []string, folder string) []string {
	for len(folders) > 0 {
		last := folders[len(folders)-1]
		parent, hasParent := store.ParentFolder(last)
		if !hasParent || !strings.HasPrefix(folder+"/", parent+"/") {
			break
		}
		folders = folders[:len(folders)-1]
		folder = parent
	}
	return append(folders, folder)
}
