package catalog

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
)

// The first byte of a key. Numbers in keys are eight bytes, big-endian.
const (
	schemaPrefix     = "c" // + name, 0, descending begin: Name
	pastBranchPrefix = "d" // + id: Branch, once it has been published or discarded
	expiryPrefix     = "e" // + table: TableExpiry
	tagPrefix        = "f" // + name: Tag
	taggedPrefix     = "g" // + snapshot, name: Tag
	headKey          = "h" // Head
	namePrefix       = "n" // + schema, 0, name, 0, descending begin: Name
	objectPrefix     = "o" // + name, 0, and one of the object parts
	receiptPrefix    = "r" // + idempotency key: Receipt
	snapshotPrefix   = "s" // + number: Snapshot
	tablePrefix      = "t" // + id, and one of the table parts
	branchPrefix     = "v" // + id, a key that the branch has changed: a mark, and then the key's value
	timePrefix       = "w" // + descending time, descending number: nothing
	releasePrefix    = "x" // + time, count: Release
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
	usePart       = "u" // + table, file: the id of the file's branch, if it has one
)

const numberSize = 8

func ascending[N int64 | uint64](n N) string {
	return string(binary.BigEndian.AppendUint64(nil, uint64(n)))
}

// descending encodes a number so that greater ones sort first. A scan from N then meets the newest that is at most N.
func descending(n int64) string { return ascending(math.MaxInt64 - uint64(n)) }

// readUnsigned reads the number at the start of a part of a key, or zero if that is too short.
func readUnsigned(part string) uint64 {
	if len(part) < numberSize {
		return 0
	}
	return binary.BigEndian.Uint64([]byte(part[:numberSize]))
}

func readAscending(part string) int64 { return int64(readUnsigned(part)) }

func readDescending(part string) int64 { return math.MaxInt64 - readAscending(part) }

func lastNumber(key string) string { return key[max(len(key)-numberSize, 0):] }

func withoutLastNumber(key string) string { return key[:max(len(key)-numberSize, 0)] }

func snapshotKey(n int64) string { return snapshotPrefix + ascending(n) }

func tableKey(id uint64, part string) string { return tablePrefix + ascending(id) + part }

// fileKey is the key of a file in one of the parts of its table that have a key for each file.
func fileKey(table uint64, part string, file uint64) string {
	return tableKey(table, part) + ascending(file)
}

func objectKey(name, part string) string { return objectPrefix + name + "\x00" + part }

func checksumsKey(object string, page int64) string {
	return objectKey(object, checksumsPart) + ascending(page)
}

func useKey(object string, use Use) string {
	return objectKey(object, usePart) + ascending(use.Table) + ascending(use.File)
}

// splitObjectKey returns the name in any key of an object, and what follows it.
func splitObjectKey(key string) (name, part string) {
	name, part, _ = strings.Cut(key[len(objectPrefix):], "\x00")
	return name, part
}

func expiryKey(table uint64) string { return expiryPrefix + ascending(table) }

// branchKey is where a branch keeps its own value for a key.
func branchKey(branch uint64, key string) string { return branchPrefix + ascending(branch) + key }

// splitTableKey returns the part of a table that one of its keys is in, and the key up to the end of that letter.
func splitTableKey(key string) (part, prefix string) {
	const partAt = len(tablePrefix) + numberSize
	if !strings.HasPrefix(key, tablePrefix) || len(key) <= partAt {
		return "", ""
	}
	return key[partAt : partAt+1], key[:partAt+1]
}

func tableOfKey(key string) uint64 { return readUnsigned(key[len(tablePrefix):]) }

func tagKey(name string) string { return tagPrefix + names.Fold(name) }

func taggedKey(tag *TagRecord) string {
	return taggedPrefix + ascending(tag.Snapshot) + names.Fold(tag.Name)
}

func schemaKey(name string) string { return schemaPrefix + names.Fold(name) + "\x00" }

func namesKey(schema string) string { return namePrefix + names.Fold(schema) + "\x00" }

func nameKey(name TableName) string { return namesKey(name.Schema) + names.Fold(name.Name) + "\x00" }

func timeKey(micros, snapshot int64) string {
	return timePrefix + descending(micros) + descending(snapshot)
}

func snapshotOfTimeKey(key string) int64 { return readDescending(lastNumber(key)) }

// endedKey is what the keys of the files of one level and one end start with. ended.go explains levels.
func endedKey(table uint64, level int, end int64) string {
	return tableKey(table, endedPart) + string([]byte{byte(level)}) + ascending(end)
}

// entryKey is where a file's Entry is: among the live files, or in the index of ended ones.
func entryKey(table, number uint64, file *FileRecord) string {
	if file.End == 0 {
		return fileKey(table, livePart, number)
	}
	return endedKey(table, level(file.Begin, file.End), file.End) + ascending(number)
}
