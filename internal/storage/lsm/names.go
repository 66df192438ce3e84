package lsm

import (
	"crypto/rand"
	"fmt"
	"math"
)

// The folders under a root that belong to this package.
const (
	LogFolder      = "log/"
	ManifestFolder = "manifest/"
	SSTFolder      = "sst/"
)

// slotKey puts a thousand slots in a folder, since a local disk and MinIO read a whole folder to list its end.
func slotKey(seq uint64) string { return fmt.Sprintf("%s%013d/%016d", LogFolder, seq/1000, seq) }

func parseSlotKey(key string) (seq uint64, ok bool) {
	var folder uint64
	_, err := fmt.Sscanf(key, LogFolder+"%d/%d", &folder, &seq)
	return seq, err == nil && key == slotKey(seq)
}

// Serial orders the objects that writers make: by the writer's epoch, and then by a counter of that writer's.
type Serial struct{ Epoch, Count uint64 }

// Before reports whether s was handed out earlier than other.
func (s Serial) Before(other Serial) bool {
	if s.Epoch != other.Epoch {
		return s.Epoch < other.Epoch
	}
	return s.Count < other.Count
}

// manifestName lists newest first, and any of a later epoch before all of an earlier one (invariant
// "later epochs win"). It carries the last slot covered, so the log can be listed before it is read.
type manifestName struct {
	Serial
	seq uint64
}

func (n manifestName) key() string {
	return fmt.Sprintf("%s%016x-%016x-%d", ManifestFolder, math.MaxUint64-n.Epoch, math.MaxUint64-n.Count, n.seq)
}

func parseManifestKey(key string) (n manifestName, ok bool) {
	_, err := fmt.Sscanf(key, ManifestFolder+"%x-%x-%d", &n.Epoch, &n.Count, &n.seq)
	n.Epoch, n.Count = math.MaxUint64-n.Epoch, math.MaxUint64-n.Count
	return n, err == nil && key == n.key()
}

// sstKey ends in random digits, as a root restored from a backup uses its epochs again.
func sstKey(s Serial) string {
	return fmt.Sprintf("%s%012x-%08x-%x", SSTFolder, s.Epoch, s.Count, random(8))
}

func parseSSTKey(key string) (s Serial, ok bool) {
	var suffix []byte
	_, err := fmt.Sscanf(key, SSTFolder+"%x-%x-%x", &s.Epoch, &s.Count, &suffix)
	return s, err == nil && len(suffix) == 8 && key == fmt.Sprintf("%s%012x-%08x-%x", SSTFolder, s.Epoch, s.Count, suffix)
}

func random(n int) []byte {
	b := make([]byte, n)
	rand.Read(b)
	return b
}
