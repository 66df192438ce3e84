package lsm

import (
	"encoding/binary"
	"sort"
	"unsafe"
)

// op says what a pair does to its key.
type op byte

const (
	opPut op = iota + 1
	// opInsert is a put of a key that had no value. A later delete cancels it and leaves no
	// tombstone, so files that come and go do not slow the listing of those that stay.
	opInsert
	opDelete
)

type pair struct {
	key   string
	value []byte
	op    op
}

// over combines p with the op that came before it on the same key. It reports false if they cancel out,
// as a delete does an insert. A write over an insert is still an insert, since no older layer has the key.
func (p pair) over(older op) (pair, bool) {
	switch {
	case p.op == opDelete:
		return p, older != opInsert
	case older == opInsert:
		p.op = opInsert
	default:
		p.op = opPut
	}
	return p, true
}

// size is about how many bytes the pair takes in a block.
func (p pair) size() int { return len(p.key) + len(p.value) + 4 }

// appendPair encodes an op, the lengths of the key and the value as varints, the key and the value.
func appendPair(out []byte, p pair) []byte {
	out = append(out, byte(p.op))
	out = binary.AppendUvarint(out, uint64(len(p.key)))
	out = binary.AppendUvarint(out, uint64(len(p.value)))
	out = append(out, p.key...)
	return append(out, p.value...)
}

// block is pairs in ascending key order. Its keys and values point into data, which never changes.
type block struct {
	data   []byte
	starts []uint32
}

func parseBlock(data []byte) (*block, error) {
	b := &block{data: data}
	var previous string
	for at := 0; at < len(data); {
		p, size := readPair(data[at:])
		if size == 0 || p.key <= previous {
			return nil, damaged("a block has a malformed or misplaced pair at byte %d", at)
		}
		b.starts = append(b.starts, uint32(at))
		previous = p.key
		at += size
	}
	return b, nil
}

// readPair returns the first pair of data and its length, which is zero if it is malformed.
func readPair(data []byte) (pair, int) {
	operation := op(data[0])
	if operation < opPut || operation > opDelete {
		return pair{}, 0
	}
	header := 1

	keyLength, n := binary.Uvarint(data[header:])
	if n <= 0 {
		return pair{}, 0
	}
	header += n
	valueLength, n := binary.Uvarint(data[header:])
	if n <= 0 {
		return pair{}, 0
	}
	header += n

	body := data[header:]
	if keyLength == 0 || keyLength > uint64(len(body)) || valueLength > uint64(len(body))-keyLength {
		return pair{}, 0
	}
	end := int(keyLength + valueLength)
	key := unsafe.String(&body[0], keyLength) // a copy would cost an allocation for each step of a search
	return pair{key: key, value: body[keyLength:end:end], op: operation}, header + end
}

func (b *block) len() int { return len(b.starts) }

func (b *block) at(i int) pair {
	p, _ := readPair(b.data[b.starts[i]:])
	return p
}

// search returns the position of the first pair at or after key.
func (b *block) search(key string) int {
	return sort.Search(b.len(), func(i int) bool { return b.at(i).key >= key })
}

func (b *block) cost() int64 { return int64(cap(b.data) + 4*cap(b.starts)) }
