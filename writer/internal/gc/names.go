package gc

import (
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/presence"
)

// DataFolder holds the Parquet files and the packs that rlfs writes.
const DataFolder = "data/"

// Serial orders the data objects that writers make. Their names sort by it, so that the checksums of
// files that were written together are neighbours in the catalog.
type Serial struct{ Epoch, Count uint64 }

func (s Serial) before(other Serial) bool {
	return s.Epoch < other.Epoch || s.Epoch == other.Epoch && s.Count < other.Count
}

// ownPrefix starts the name of every data object of one lake, and of nothing that a user puts there.
func ownPrefix(lake []byte) string { return fmt.Sprintf("%s%.4x-", DataFolder, lake) }

// ObjectKey names a new data object.
func ObjectKey(lake []byte, s Serial, extension string) string {
	var random [8]byte
	rand.Read(random[:])
	return fmt.Sprintf("%s%010x-%08x-%x%s", ownPrefix(lake), s.Epoch, s.Count, random, extension)
}

func parseObjectKey(lake []byte, key string) (s Serial, ok bool) {
	rest, ours := strings.CutPrefix(key, ownPrefix(lake))
	var random []byte
	var extension string
	_, err := fmt.Sscanf(rest, "%x-%x-%x%s", &s.Epoch, &s.Count, &random, &extension)
	return s, ours && err == nil && len(random) == 8 && (extension == ".parquet" || extension == ".pack")
}

// IsReserved reports whether a key is one that rlfs may delete as its own, so that no user may register it.
func IsReserved(lake []byte, key string) bool {
	for _, prefix := range []string{lsm.LogFolder, lsm.ManifestFolder, lsm.SSTFolder, presence.Folder, store.TempPrefix, ownPrefix(lake)} {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}
