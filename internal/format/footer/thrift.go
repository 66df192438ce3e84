package footer

import (
	"encoding/binary"
	"iter"
)

// A footer is edited as Thrift's compact encoding, field by field, and what is not touched keeps its
// bytes. Generated structs would drop fields they do not know, and allocate whatever a length claims.

type wireType byte

const (
	wireTrue wireType = iota + 1
	wireFalse
	wireByte
	wireI16
	wireI32
	wireI64
	wireDouble
	wireBinary
	wireList
	wireSet
	wireMap
	wireStruct
	wireUUID
)

const (
	maxWireDepth  = 32
	maxWireFields = 256
)

type wireField struct {
	id    int16
	wire  wireType
	value []byte // encoded
}

// malformed is the length that the skip functions return for what they cannot decode.
const malformed = -1

// object is a struct whose fields are still encoded. A missing or mistyped field reads as absent.
type object []wireField

// readObject returns the struct at the start of data and its length, which is negative if it is malformed.
func readObject(data []byte) (object, int) {
	o := make(object, 0, 8)
	length := skipStruct(data, 0, &o)
	return o, length
}

// parseObject is readObject for a part of a struct that has been read, and so is well formed.
func parseObject(data []byte) object {
	o, _ := readObject(data)
	return o
}

// skipStruct returns the length of the struct at the start of data. It appends the fields to out, unless that is nil.
func skipStruct(data []byte, depth int, out *object) int {
	var id int16
	at := 0
	for fields := 0; at < len(data) && fields < maxWireFields; fields++ {
		header := data[at]
		at++
		if header == 0 {
			return at
		}

		// The header's high half is the step from the last field's id. If that is zero, the id follows.
		if step := int16(header >> 4); step != 0 {
			id += step
		} else {
			long, n := binary.Varint(data[at:])
			if n <= 0 {
				return malformed
			}
			id = int16(long)
			at += n
		}

		wire := wireType(header & 0xf)
		length := 0 // a boolean's value is its type
		if wire != wireTrue && wire != wireFalse {
			length = skipValue(data[at:], wire, depth+1)
		}
		if length < 0 {
			return malformed
		}
		if out != nil {
			*out = append(*out, wireField{id: id, wire: wire, value: data[at : at+length]})
		}
		at += length
	}
	return malformed
}

// fixedSizes has the lengths that do not vary. In a list, a boolean takes a byte.
var fixedSizes = [16]int{wireTrue: 1, wireFalse: 1, wireByte: 1, wireDouble: 8, wireUUID: 16}

// skipValue returns the length of the value at the start of data.
func skipValue(data []byte, wire wireType, depth int) int {
	if depth > maxWireDepth || len(data) < max(fixedSizes[wire], 1) {
		return malformed
	}
	switch wire {
	case wireTrue, wireFalse, wireByte, wireDouble, wireUUID:
		return fixedSizes[wire]
	case wireI16, wireI32, wireI64:
		if _, n := binary.Uvarint(data); n > 0 {
			return n
		}
	case wireBinary:
		if length, n := binary.Uvarint(data); n > 0 && length <= uint64(len(data)-n) {
			return n + int(length)
		}
	case wireList, wireSet:
		return skipList(data, depth)
	case wireStruct:
		return skipStruct(data, depth, nil)
	case wireMap: // Parquet has none
	}
	return malformed
}

func skipList(data []byte, depth int) int {
	element, count, at := listHeader(data)
	if at < 0 {
		return malformed
	}
	for range count {
		length := skipValue(data[at:], element, depth+1)
		if length < 0 {
			return malformed
		}
		at += length
	}
	return at
}

// longList is the count in a list's first byte which means that the real count follows.
const longList = 15

func listHeader(data []byte) (element wireType, count uint64, size int) {
	element = wireType(data[0] & 0xf)
	count = uint64(data[0] >> 4)
	if count < longList {
		return element, count, 1
	}

	count, n := binary.Uvarint(data[1:])
	if n <= 0 {
		return element, 0, malformed
	}
	return element, count, 1 + n
}

func (o object) field(id int16) wireField {
	for _, f := range o {
		if f.id == id {
			return f
		}
	}
	return wireField{}
}

func (o object) has(id int16) bool { return o.field(id).wire != 0 }

func (o object) int(id int16) (int64, bool) {
	switch f := o.field(id); f.wire {
	case wireByte:
		return int64(int8(f.value[0])), true
	case wireI16, wireI32, wireI64:
		n, _ := binary.Varint(f.value)
		return n, true
	default:
		return 0, false
	}
}

func (o object) intOr(id int16, absent int64) int64 {
	if n, ok := o.int(id); ok {
		return n
	}
	return absent
}

func (o object) bool(id int16) bool { return o.field(id).wire == wireTrue }

// bytes is nil only if the field is absent.
func (o object) bytes(id int16) []byte {
	f := o.field(id)
	if f.wire != wireBinary {
		return nil
	}
	_, n := binary.Uvarint(f.value)
	return f.value[n:]
}

func (o object) object(id int16) object {
	if f := o.field(id); f.wire == wireStruct {
		return parseObject(f.value)
	}
	return nil
}

// union returns which member of a union is set, and its value.
func (o object) union(id int16) (int16, object) {
	if members := o.object(id); len(members) > 0 {
		return members[0].id, members.object(members[0].id)
	}
	return 0, nil
}

// list yields the encoded structs of a list.
func (o object) list(id int16) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		f := o.field(id)
		if f.wire != wireList {
			return
		}
		element, count, at := listHeader(f.value)
		if element != wireStruct {
			return
		}
		for range count {
			n := skipStruct(f.value[at:], 0, nil)
			if !yield(f.value[at : at+n]) {
				return
			}
			at += n
		}
	}
}
