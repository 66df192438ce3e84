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

// over returns the one pair that stands for p and then-older, or false if they cancel out.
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

func (p pair) size() int { return len(p.key) + len(p.value) + 4 }

// appendPair encodes an op, the lengths of the key and the value as varints, the key and the value.
func appendPair(out []byte, p pair) []byte {
	out = binary.AppendUvarint(binary.AppendUvarint(append(out, byte(p.op)), uint64(len(p.key))), uint64(len(p.value)))
	return append(append(out, p.key...), p.value...)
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
		previous, at = p.key, at+size
	}
	return b, nil
}

// readPair returns the first pair of data and its length, which is zero if it is malformed.
func readPair(data []byte) (pair, int) {
	keyLength, a := binary.Uvarint(data[1:])
	if a <= 0 || op(data[0]) < opPut || op(data[0]) > opDelete {
		return pair{}, 0
	}
	valueLength, b := binary.Uvarint(data[1+a:])
	if b <= 0 {
		return pair{}, 0
	}
	body := data[1+a+b:]
	if keyLength == 0 || keyLength > uint64(len(body)) || valueLength > uint64(len(body))-keyLength {
		return pair{}, 0
	}
	end := int(keyLength + valueLength)
	return pair{unsafe.String(&body[0], keyLength), body[keyLength:end:end], op(data[0])}, 1 + a + b + end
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
