package footer

import (
	"encoding/binary"
	"slices"
)

// with returns a copy in which the fields are set.
func (o object) with(fields ...wireField) object {
	out := slices.Clone(o)
	for _, f := range fields {
		out = slices.DeleteFunc(out, func(old wireField) bool { return old.id == f.id })
		out = append(out, f)
	}
	slices.SortStableFunc(out, func(a, b wireField) int { return int(a.id) - int(b.id) })
	return out
}

// without returns a copy that lacks the fields.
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
			out = append(out, byte(f.wire))
			out = binary.AppendVarint(out, int64(f.id))
		}
		out = append(out, f.value...)
		previous = f.id
	}
	return append(out, 0)
}

func i8(id int16, n int) wireField { return wireField{id: id, wire: wireByte, value: []byte{byte(n)}} }

func i32(id int16, n int64) wireField { return wireField{id: id, wire: wireI32, value: varint(n)} }

func i64(id int16, n int64) wireField { return wireField{id: id, wire: wireI64, value: varint(n)} }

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

func text(id int16, s string) wireField {
	return wireField{id: id, wire: wireBinary, value: encodeText(s)}
}

func nested(id int16, fields ...wireField) wireField {
	return wireField{id: id, wire: wireStruct, value: object(fields).encode()}
}

func list(id int16, element wireType, encoded ...[]byte) wireField {
	header := []byte{byte(min(len(encoded), longList))<<4 | byte(element)}
	if len(encoded) >= longList {
		header = binary.AppendUvarint(header, uint64(len(encoded)))
	}
	return wireField{id: id, wire: wireList, value: append(header, slices.Concat(encoded...)...)}
}
