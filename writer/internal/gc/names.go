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

const randomBytes = 8

// ownPrefix starts the name of every data object of one lake, and of nothing that a user puts there.
func ownPrefix(lake []byte) string { return fmt.Sprintf("%s%.4x-", DataFolder, lake) }

// ObjectKey names a new data object. Names sort by their serials, so that the checksums of files that were
// written together are neighbours in the catalog.
func ObjectKey(lake []byte, s lsm.Serial, extension string) string {
	var random [randomBytes]byte
	rand.Read(random[:])
	return fmt.Sprintf("%s%010x-%08x-%x%s", ownPrefix(lake), s.Epoch, s.Count, random, extension)
}

func parseObjectKey(lake []byte, key string) (s lsm.Serial, ok bool) {
	rest, ours := strings.CutPrefix(key, ownPrefix(lake))
	if !ours {
		return s, false
	}

	var random []byte
	var extension string
	_, err := fmt.Sscanf(rest, "%x-%x-%x%s", &s.Epoch, &s.Count, &random, &extension)
	if err != nil {
		return s, false
	}
	isData := extension == ".parquet" || extension == ".pack"
	return s, isData && len(random) == randomBytes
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
