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

func parseSlotKey(key string) (uint64, bool) {
	var folder, seq uint64
	if _, err := fmt.Sscanf(key, LogFolder+"%d/%d", &folder, &seq); err != nil {
		return 0, false
	}
	return seq, key == slotKey(seq)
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

func parseManifestKey(key string) (manifestName, bool) {
	var epoch, count, seq uint64
	if _, err := fmt.Sscanf(key, ManifestFolder+"%x-%x-%d", &epoch, &count, &seq); err != nil {
		return manifestName{}, false
	}
	name := manifestName{Serial: Serial{Epoch: math.MaxUint64 - epoch, Count: math.MaxUint64 - count}, seq: seq}
	return name, key == name.key()
}

// sstSuffix is how many random bytes end an SST's key. A root that is restored from a backup uses its
// epochs again, so a serial alone could name an SST that some reader has cached with other bytes.
const sstSuffix = 8

func sstKey(s Serial, suffix []byte) string {
	return fmt.Sprintf("%s%012x-%08x-%x", SSTFolder, s.Epoch, s.Count, suffix)
}

func parseSSTKey(key string) (Serial, bool) {
	var s Serial
	var suffix []byte
	if _, err := fmt.Sscanf(key, SSTFolder+"%x-%x-%x", &s.Epoch, &s.Count, &suffix); err != nil {
		return Serial{}, false
	}
	return s, len(suffix) == sstSuffix && key == sstKey(s, suffix)
}

func random(n int) []byte {
	b := make([]byte, n)
	rand.Read(b)
	return b
}
