package footer

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/rlfs/rlfs/internal/format/arrowmeta"
)

// Writers record their own view of the columns under these keys. After an edit they would describe
// the old columns, and even before one they can make a reader see another type than in the next file.
const (
	ArrowKey       = "ARROW:schema"
	PandasKey      = "pandas"
	SparkSchemaKey = "org.apache.spark.sql.parquet.row.metadata"
	GeoKey         = "geo"
)

var schemaKeys = []string{
	ArrowKey, PandasKey, GeoKey, SparkSchemaKey, "parquet.avro.schema", "avro.schema",
	"iceberg.schema", "parquet.proto.descriptor", "thrift.descriptor", "writer.model.name", "huggingface", "PANDAS_ATTRS",
}

// Metadata returns the value of a key, which is nil only if the footer lacks the key.
func (f *Footer) Metadata(key string) []byte {
	for encoded := range f.meta.list(fileKeyValues) {
		pair := parseObject(encoded)
		if string(pair.bytes(pairKey)) != key {
			continue
		}
		if !pair.has(pairValue) {
			return []byte{}
		}
		return pair.bytes(pairValue)
	}
	return nil
}

// carriedMetadata is the key-value pairs of the edited file.
func (e Edit) carriedMetadata(sources []leafSource) (pairs [][]byte) {
	stale := schemaKeys
	if !e.keepsJulianDates(sources) {
		stale = slices.Concat(stale, e.From.calendarKeys())
	}

	for encoded := range e.From.meta.list(fileKeyValues) {
		if !slices.Contains(stale, string(parseObject(encoded).bytes(pairKey))) {
			pairs = append(pairs, encoded)
		}
	}
	if geo := writeGeo(e.Columns); geo != nil {
		pairs = append(pairs, object{text(pairKey, GeoKey), text(pairValue, string(geo))}.encode())
	}
	return pairs
}

// hasPlainMetadata reports whether readers see the same columns with the metadata as without it.
func (f *Footer) hasPlainMetadata() bool {
	return isPlainArrow(f.Metadata(ArrowKey)) && isPlainPandas(f.Metadata(PandasKey))
}

func isPlainArrow(encoded []byte) bool {
	if encoded == nil {
		return true
	}
	message, err := base64.StdEncoding.AppendDecode(nil, encoded)
	return err == nil && arrowmeta.IsPlain(message)
}

// isPlainPandas reports whether pandas would neither rename a column nor hide one in its index.
func isPlainPandas(encoded []byte) bool {
	if encoded == nil {
		return true
	}

	var frame struct {
		// An index is a range, or else the name of a column, which then fails to decode.
		Index   []struct{ Start, Step int } `json:"index_columns"`
		Columns []struct {
			Name  any    `json:"name"`
			Field string `json:"field_name"`
		} `json:"columns"`
	}
	if err := json.Unmarshal(encoded, &frame); err != nil {
		return false
	}
	for _, c := range frame.Columns {
		if c.Name != c.Field {
			return false
		}
	}
	return true
}
