package footer

import (
	"encoding/binary"
	"iter"
	"slices"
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

func skipStruct(data []byte, depth int, out *object) int {
	var id int16
	for at, fields := 0, 0; at < len(data) && fields < maxWireFields; fields++ {
		header := data[at]
		if at++; header == 0 {
			return at
		}
		if id += int16(header >> 4); header>>4 == 0 {
			long, n := binary.Varint(data[at:])
			if n <= 0 {
				return -1
			}
			id, at = int16(long), at+n
		}
		wire, n := wireType(header&0xf), 0
		if wire != wireTrue && wire != wireFalse {
			if n = skipValue(data[at:], wire, depth+1); n < 0 {
				return -1
			}
		}
		if out != nil {
			*out = append(*out, wireField{id, wire, data[at : at+n]})
		}
		at += n
	}
	return -1
}

var fixedSizes = [16]int{wireTrue: 1, wireFalse: 1, wireByte: 1, wireDouble: 8, wireUUID: 16}

func skipValue(data []byte, wire wireType, depth int) int {
	if depth > maxWireDepth || len(data) < max(fixedSizes[wire], 1) {
		return -1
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
		element, count, at := listHeader(data)
		for ; count > 0 && at >= 0; count-- {
			n := skipValue(data[at:], element, depth+1)
			if at += n; n < 0 {
				return -1
			}
		}
		return at
	case wireStruct:
		return skipStruct(data, depth, nil)
	case wireMap: // Parquet has none
	}
	return -1
}

func listHeader(data []byte) (element wireType, count uint64, size int) {
	element, count = wireType(data[0]&0xf), uint64(data[0]>>4)
	if count < 15 {
		return element, count, 1
	}
	count, n := binary.Uvarint(data[1:])
	if n <= 0 {
		return element, 0, -1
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
		for ; count > 0 && element == wireStruct; count-- {
			n := skipStruct(f.value[at:], 0, nil)
			if !yield(f.value[at : at+n]) {
				return
			}
			at += n
		}
	}
}

// with returns a copy in which the fields are set.
func (o object) with(fields ...wireField) object {
	out := slices.Clone(o)
	for _, f := range fields {
		out = append(slices.DeleteFunc(out, func(old wireField) bool { return old.id == f.id }), f)
	}
	slices.SortStableFunc(out, func(a, b wireField) int { return int(a.id) - int(b.id) })
	return out
}

func (o object) without(ids ...int16) object {
	return slices.DeleteFunc(slices.Clone(o), func(f wireField) bool { return slices.Contains(ids, f.id) })
}

func (o object) encode() []byte {
	var out []byte
	var previous int16
	for _, f := range o {
		if delta := int(f.id) - int(previous); delta > 0 && delta <= 15 {
			out = append(out, byte(delta)<<4|byte(f.wire))
		} else {
			out = binary.AppendVarint(append(out, byte(f.wire)), int64(f.id))
		}
		out, previous = append(out, f.value...), f.id
	}
	return append(out, 0)
}

func i32(id int16, n int64) wireField { return wireField{id, wireI32, varint(n)} }

func i64(id int16, n int64) wireField { return wireField{id, wireI64, varint(n)} }

func varint(n int64) []byte { return binary.AppendVarint(nil, n) }

func boolean(id int16, b bool) wireField {
	if b {
		return wireField{id: id, wire: wireTrue}
	}
	return wireField{id: id, wire: wireFalse}
}

func encodeText(text string) []byte {
	return append(binary.AppendUvarint(nil, uint64(len(text))), text...)
}

func text(id int16, s string) wireField { return wireField{id, wireBinary, encodeText(s)} }

func nested(id int16, fields ...wireField) wireField {
	return wireField{id, wireStruct, object(fields).encode()}
}

func list(id int16, element wireType, encoded ...[]byte) wireField {
	header := []byte{byte(min(len(encoded), 15))<<4 | byte(element)}
	if len(encoded) >= 15 {
		header = binary.AppendUvarint(header, uint64(len(encoded)))
	}
	return wireField{id, wireList, append(header, slices.Concat(encoded...)...)}
}
