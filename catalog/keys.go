package catalog

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/rlfs/rlfs/internal/model/names"
)

// The first byte of a key. Numbers in keys are eight bytes, big-endian.
const (
	schemaPrefix   = "c" // + name, 0, descending begin: Name
	tagPrefix      = "f" // + name: Tag
	taggedPrefix   = "g" // + snapshot, name: Tag
	headKey        = "h" // Head
	namePrefix     = "n" // + schema, 0, name, 0, descending begin: Name
	objectPrefix   = "o" // + name, 0, and one of the object parts
	receiptPrefix  = "r" // + idempotency key: Receipt
	snapshotPrefix = "s" // + number: Snapshot
	tablePrefix    = "t" // + id, and one of the table parts
	timePrefix     = "w" // + descending time, descending number: nothing
	releasePrefix  = "x" // + time, count: Release
)

// The parts of a table. Those that a listing needs are neighbours, so they often share a block.
const (
	statePart      = "a" // + descending snapshot: Table
	definitionPart = "b" // + snapshot: Definition
	livePart       = "c" // + file: an Entry
	endedPart      = "d" // + level, end, file: an Entry
	filePart       = "f" // + file: File
	layoutPart     = "l" // + file: Layout
	statsPart      = "m" // + file: Stats
	producerPart   = "p" // + name: Producer
	adoptionPart   = "q" // + object's name: Adoption
)

// The parts of an object.
const (
	objectPart    = "a" // Object
	checksumsPart = "k" // + page: Checksums
	usePart       = "u" // + table, file: nothing
)

const numberSize = 8

func ascending[N int64 | uint64](n N) string {
	return string(binary.BigEndian.AppendUint64(nil, uint64(n)))
}

func descending(n int64) string { return ascending(math.MaxInt64 - uint64(n)) }

// readAscending reads the number at the start of a part of a key, or zero if that is too short.
func readAscending(part string) int64 {
	if len(part) < numberSize {
		return 0
	}
	return int64(binary.BigEndian.Uint64([]byte(part[:numberSize])))
}

func readDescending(part string) int64 { return math.MaxInt64 - readAscending(part) }

func lastNumber(key string) string { return key[max(len(key)-numberSize, 0):] }

func tableKey(id uint64, part string) string { return tablePrefix + ascending(id) + part }

func objectKey(name, part string) string { return objectPrefix + name + "\x00" + part }

func tagKey(name string) string { return tagPrefix + names.Fold(name) }

func schemaKey(name string) string { return schemaPrefix + names.Fold(name) + "\x00" }

func namesKey(schema string) string { return namePrefix + names.Fold(schema) + "\x00" }

func nameKey(name names.Table) string { return namesKey(name.Schema) + names.Fold(name.Name) + "\x00" }

func timeKey(micros, snapshot int64) string {
	return timePrefix + descending(micros) + descending(snapshot)
}

func snapshotOfTimeKey(key string) int64 { return readDescending(lastNumber(key)) }

// level files a lifetime by the highest bit in which its first and last snapshots differ. All the
// lifetimes of one level that hold snapshot N end within one aligned stretch after N, so a listing of
// an old snapshot reads one short range a level, and passes over files that came and went later.
func level(begin, end int64) int { return bits.Len64(uint64(begin ^ max(end-1, begin))) }

func endedKey(table uint64, level int, end int64) string {
	return tableKey(table, endedPart) + string([]byte{byte(level)}) + ascending(end)
}
