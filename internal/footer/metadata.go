package footer

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/rlfs/rlfs/internal/schema"
)

// Writers record their own view of the columns under these keys. After an edit they would describe
// the old columns, and even before one they can make a reader see another type than in the next file.
const (
	arrowKey  = "ARROW:schema"
	pandasKey = "pandas"
	geoKey    = "geo"
)

var schemaKeys = []string{
	arrowKey, pandasKey, geoKey, "org.apache.spark.sql.parquet.row.metadata", "parquet.avro.schema", "avro.schema",
	"iceberg.schema", "parquet.proto.descriptor", "thrift.descriptor", "writer.model.name", "huggingface", "PANDAS_ATTRS",
}

func (f *Footer) metadata(key string) []byte {
	for encoded := range f.meta.list(fileKeyValues) {
		if pair := parseObject(encoded); string(pair.bytes(pairKey)) == key {
			return pair.bytes(pairValue)
		}
	}
	return nil
}

// carriedMetadata is the key-value pairs of an edited file with these columns.
func (f *Footer) carriedMetadata(columns []*schema.Column) (pairs [][]byte) {
	for encoded := range f.meta.list(fileKeyValues) {
		if !slices.Contains(schemaKeys, string(parseObject(encoded).bytes(pairKey))) {
			pairs = append(pairs, encoded)
		}
	}
	if geo := writeGeo(columns); geo != nil {
		pairs = append(pairs, object{text(pairKey, geoKey), text(pairValue, string(geo))}.encode())
	}
	return pairs
}

// hasPlainMetadata reports whether readers see the same columns with the metadata as without it.
func (f *Footer) hasPlainMetadata() bool {
	if arrow := f.metadata(arrowKey); arrow != nil && !isPlainArrow(arrow) {
		return false
	}
	var frame struct {
		Index   []struct{ Start, Step int } `json:"index_columns"` // a name here hides a column in the index
		Columns []struct {
			Name  any    `json:"name"`
			Field string `json:"field_name"`
		} `json:"columns"`
	}
	if pandas := f.metadata(pandasKey); pandas != nil && json.Unmarshal(pandas, &frame) != nil {
		return false
	}
	for _, c := range frame.Columns {
		if c.Name != c.Field {
			return false
		}
	}
	return true
}

// Slots of the tables in Arrow's Message.fbs and Schema.fbs, and members of its Type union.
const (
	messageHeader                                                                    = 2
	arrowSchemaFields                                                                = 1
	arrowTypeKind, arrowType, arrowDictionary, arrowChildren, arrowFieldMetadata     = 2, 3, 4, 5, 6
	arrowUnit, arrowZone, arrowDecimalBits                                           = 0, 1, 2
	arrowInt, arrowFloat, arrowBinary, arrowText, arrowBool, arrowDecimal, arrowDate = 2, 3, 4, 5, 6, 7, 8
	arrowTime, arrowTimestamp, arrowList, arrowStruct, arrowMap                      = 9, 10, 12, 13, 17
	arrowLargeBinary, arrowLargeText, arrowLargeList                                 = 19, 20, 21
)

// isPlainArrow reports whether an Arrow schema has only types that follow from the Parquet types.
// It walks the flatbuffer in place: arrow-go's reader allocates whatever a damaged one claims.
func isPlainArrow(encoded []byte) (plain bool) {
	defer func() { plain = recover() == nil && plain }() // flatbuffers checks no offset
	message, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil {
		return false
	}
	if binary.LittleEndian.Uint32(message) == 0xffffffff {
		message = message[4:]
	}
	message = message[4:]
	root := flatTable{flatbuffers.Table{Bytes: message, Pos: flatbuffers.GetUOffsetT(message)}}
	budget := maxElements
	return root.table(messageHeader).all(arrowSchemaFields, &budget)
}

type flatTable struct{ flatbuffers.Table }

func slot(n int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*n) }

func (t flatTable) offset(n int) flatbuffers.UOffsetT { return flatbuffers.UOffsetT(t.Offset(slot(n))) }

func (t flatTable) table(n int) flatTable {
	return flatTable{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(t.Pos + t.offset(n))}}
}

func (t flatTable) text(n int) string {
	if t.offset(n) == 0 {
		return ""
	}
	return t.String(t.Pos + t.offset(n))
}

// each reports whether every table in a vector passes a test.
func (t flatTable) each(n int, budget *int, test func(flatTable) bool) bool {
	for i := 0; t.offset(n) != 0 && i < t.VectorLen(t.offset(n)); i++ {
		item := flatTable{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(t.Vector(t.offset(n)) + flatbuffers.UOffsetT(4*i))}}
		if *budget--; *budget < 0 || !test(item) {
			return false
		}
	}
	return true
}

// all reports whether every field in a vector is plain.
func (t flatTable) all(n int, budget *int) bool {
	return t.each(n, budget, func(field flatTable) bool {
		unadorned := field.each(arrowFieldMetadata, budget, func(pair flatTable) bool { return pair.text(0) == "PARQUET:field_id" })
		return unadorned && field.offset(arrowDictionary) == 0 && field.hasPlainType() && field.all(arrowChildren, budget)
	})
}

func (t flatTable) hasPlainType() bool {
	const days, seconds, millis = 0, 0, 1
	switch details := t.table(arrowType); t.GetByteSlot(slot(arrowTypeKind), 0) {
	case arrowInt, arrowFloat, arrowBinary, arrowText, arrowBool, arrowTime, arrowList, arrowStruct, arrowMap, arrowLargeBinary, arrowLargeText, arrowLargeList:
		return true
	case arrowDecimal:
		return details.GetInt32Slot(slot(arrowDecimalBits), 128) == 128
	case arrowDate:
		return details.GetInt16Slot(slot(arrowUnit), millis) == days
	case arrowTimestamp:
		return details.GetInt16Slot(slot(arrowUnit), seconds) != seconds && (details.text(arrowZone) == "" || details.text(arrowZone) == "UTC")
	}
	return false
}
