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

// serial orders the objects that writers make: by epoch, and then by a counter of that writer's.
type serial struct{ epoch, count uint64 }

func (s serial) before(other serial) bool {
	return s.epoch < other.epoch || s.epoch == other.epoch && s.count < other.count
}

// manifestName lists newest first, and any of a later epoch before all of an earlier one (invariant
// "later epochs win"). It carries the last slot covered, so the log can be listed before it is read.
type manifestName struct {
	serial
	seq uint64
}

func (n manifestName) key() string {
	return fmt.Sprintf("%s%016x-%016x-%d", ManifestFolder, math.MaxUint64-n.epoch, math.MaxUint64-n.count, n.seq)
}

func parseManifestKey(key string) (n manifestName, ok bool) {
	_, err := fmt.Sscanf(key, ManifestFolder+"%x-%x-%d", &n.epoch, &n.count, &n.seq)
	n.epoch, n.count = math.MaxUint64-n.epoch, math.MaxUint64-n.count
	return n, err == nil && key == n.key()
}

// sstKey ends in random digits, as a root restored from a backup uses its epochs again.
func sstKey(s serial) string {
	return fmt.Sprintf("%s%012x-%08x-%x", SSTFolder, s.epoch, s.count, random(8))
}

func parseSSTKey(key string) (s serial, ok bool) {
	var suffix []byte
	_, err := fmt.Sscanf(key, SSTFolder+"%x-%x-%x", &s.epoch, &s.count, &suffix)
	return s, err == nil && len(suffix) == 8 && key == fmt.Sprintf("%s%012x-%08x-%x", SSTFolder, s.epoch, s.count, suffix)
}

func random(n int) []byte {
	b := make([]byte, n)
	rand.Read(b)
	return b
}
