package catalog

import (
	"cmp"
	"encoding/binary"
	"strconv"
	"strings"
)

// FileID names a file for good. Its number gives the order of commits within a root, and its nonce
// keeps it apart from the files of other roots, and of other lives of a root that was restored.
type FileID struct{ Number, Nonce uint64 }

// FileSuffix ends the name of every data file.
const FileSuffix = ".parquet"

// A file's name is its number and its nonce in hexadecimal, with a dash between them.
const (
	numberDigits   = 10
	nonceDigits    = 16
	nonceStart     = numberDigits + len("-")
	fileNameLength = nonceStart + nonceDigits + len(FileSuffix)
)

// String is the file's name in a listing. It does without fmt, because a listing may make a million names.
func (id FileID) String() string {
	name := []byte("0000000000-0000000000000000" + FileSuffix)
	putHex(name[:numberDigits], id.Number)
	putHex(name[nonceStart:nonceStart+nonceDigits], id.Nonce)
	return string(name)
}

// putHex fills digits with the low end of n.
func putHex(digits []byte, n uint64) {
	for i := len(digits) - 1; i >= 0; i-- {
		digits[i] = "0123456789abcdef"[n&0xf]
		n >>= 4
	}
}

// ParseFileID undoes String.
func ParseFileID(name string) (id FileID, ok bool) {
	// Whatever does not parse also fails to give the same name back.
	number, nonce, _ := strings.Cut(strings.TrimSuffix(name, FileSuffix), "-")
	id.Number, _ = strconv.ParseUint(number, 16, 64)
	id.Nonce, _ = strconv.ParseUint(nonce, 16, 64)
	return id, len(name) == fileNameLength && id.String() == name
}

// Entry is what a listing knows of a file.
type Entry struct {
	FileID
	Begin, Micros, Size, Rows int64
}

// EntryOf is the entry of a file's record.
func EntryOf(number uint64, file *FileRecord) Entry {
	return Entry{
		FileID: FileID{Number: number, Nonce: file.Nonce},
		Begin:  file.Begin,
		Micros: file.Micros,
		Size:   file.Size,
		Rows:   file.Rows,
	}
}

func byNumber(a, b Entry) int { return cmp.Compare(a.Number, b.Number) }

// encode writes the nonce, four varints, and a byte that says whether the file's end deleted its rows.
// It is not a protobuf because a listing decodes a million of them.
func (e Entry) encode(rowsDeleted bool) []byte {
	out := binary.BigEndian.AppendUint64(make([]byte, 0, 32), e.Nonce)
	for _, n := range []int64{e.Begin, e.Micros, e.Size, e.Rows} {
		out = binary.AppendVarint(out, n)
	}
	if rowsDeleted {
		return append(out, 1)
	}
	return append(out, 0)
}

// decodeEntry undoes encode. The file's number is the end of the key.
func decodeEntry(key string, value []byte) (e Entry, rowsDeleted bool, err error) {
	if len(value) < numberSize {
		return Entry{}, false, badEntry(key)
	}
	e.Number = readUnsigned(lastNumber(key))
	e.Nonce = binary.BigEndian.Uint64(value)
	value = value[numberSize:]

	for _, field := range []*int64{&e.Begin, &e.Micros, &e.Size, &e.Rows} {
		n, size := binary.Varint(value)
		if size <= 0 {
			return Entry{}, false, badEntry(key)
		}
		*field = n
		value = value[size:]
	}

	if len(value) == 0 {
		return Entry{}, false, badEntry(key)
	}
	return e, value[0] == 1, nil
}

func badEntry(key string) error { return damaged("the entry at key %q cannot be decoded", key) }
