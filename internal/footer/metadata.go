package footer

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/rlfs/rlfs/internal/arrowmeta"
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
	if encoded := f.metadata(arrowKey); encoded != nil {
		if message, err := base64.StdEncoding.AppendDecode(nil, encoded); err != nil || !arrowmeta.IsPlain(message) {
			return false
		}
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
