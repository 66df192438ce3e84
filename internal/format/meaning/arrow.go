package meaning

import (
	"encoding/base64"

	"github.com/rlfs/rlfs/internal/format/arrowmeta"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// readArrow reports whether the file has an Arrow schema that is sound.
func (f *File) readArrow(parsed *footer.Footer) bool {
	encoded := parsed.Metadata(footer.ArrowKey)
	if encoded == nil {
		return false
	}

	fields, ok := decodeArrow(encoded)
	if !ok {
		f.Unread = append(f.Unread, footer.ArrowKey)
		return false
	}

	f.matchArrowFields(parsed, fields, parsed.Columns)
	return true
}

func decodeArrow(encoded []byte) ([]arrowmeta.Field, bool) {
	message, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil {
		return nil, false
	}
	return arrowmeta.Fields(message)
}

func (f *File) matchArrowFields(parsed *footer.Footer, fields []arrowmeta.Field, columns []*schema.Column) {
	named := byName(columns)
	for _, field := range fields {
		if c := named[field.Name]; c != nil {
			f.matchArrow(parsed, field, c)
		}
	}
}

func (f *File) matchArrow(parsed *footer.Footer, field arrowmeta.Field, c *schema.Column) {
	if m := arrowMeaning(parsed, field, c); m.Sort != 0 {
		f.Columns[c] = m
	}
	if field.Ordered {
		f.Ordered[c] = true
	}
	if field.Zoned && schema.FamilyOf(c) == schema.Timestamps {
		f.InUTC[c] = true
	}

	if c.Kind == schema.Struct {
		f.matchArrowFields(parsed, field.Children, c.Children)
		return
	}
	if len(field.Children) == len(c.Children) { // writers name the parts of lists and maps as they like
		for i, child := range field.Children {
			f.matchArrow(parsed, child, c.Children[i])
		}
	}
}

func arrowMeaning(parsed *footer.Footer, field arrowmeta.Field, c *schema.Column) Meaning {
	isCount := c.Kind == schema.Int64
	isCountOfAnySize := isCount || c.Kind == schema.Int32
	isWide := isSixteenBytes(parsed, c)
	wide := &schema.Column{Kind: schema.Decimal, Precision: 38}

	switch {
	case field.Type == arrowmeta.Duration && isCount:
		return Meaning{Sort: Duration, Unit: field.Unit}
	case field.Type == arrowmeta.Timestamp && isCount: // Parquet has no seconds, so arrow-rs writes bare counts
		return Meaning{Sort: Moment, Unit: field.Unit, Type: timestampOf(field)}
	case field.Type == arrowmeta.Date64 && isCount:
		return Meaning{Sort: Moment, Unit: schema.Milliseconds, Type: &schema.Column{Kind: schema.Date}}
	case field.Type == arrowmeta.Time && isCountOfAnySize:
		return Meaning{Sort: Clock, Unit: field.Unit, Type: &schema.Column{Kind: schema.Time}}
	case field.Type == arrowmeta.Int128 && isWide:
		return Meaning{Sort: Int128, Type: wide}
	case field.Type == arrowmeta.Uint128 && isWide:
		return Meaning{Sort: Uint128, Type: wide}
	}
	return extensionMeaning(parsed, field, c)
}

func isSixteenBytes(parsed *footer.Footer, c *schema.Column) bool {
	return c.Kind == schema.Blob && parsed.FixedLength(c) == 16
}

func timestampOf(field arrowmeta.Field) *schema.Column {
	if field.Zoned {
		return &schema.Column{Kind: schema.TimestampTZ}
	}
	return &schema.Column{Kind: schema.Timestamp}
}

// The extension types that a type of rlfs matches.
const (
	ArrowJSON  = "arrow.json"
	ArrowBool8 = "arrow.bool8"
	ArrowUUID  = "arrow.uuid"
)

func extensionMeaning(parsed *footer.Footer, field arrowmeta.Field, c *schema.Column) Meaning {
	parquetSaysIt := c.Kind == schema.UUID || c.Kind == schema.JSON || c.Kind == schema.Geometry
	switch name := field.Extension; {
	case name == "" || parquetSaysIt:
		return Meaning{}
	case name == ArrowJSON && c.Kind == schema.Varchar:
		return Meaning{Sort: Document, Type: &schema.Column{Kind: schema.JSON}}
	case name == ArrowBool8 && c.Kind == schema.Int8:
		return Meaning{Sort: Flag, Type: &schema.Column{Kind: schema.Boolean}}
	case name == ArrowUUID && isSixteenBytes(parsed, c):
		return Meaning{Sort: UUID, Type: &schema.Column{Kind: schema.UUID}}
	}
	return OfForeignType(field.Extension, field.Parameters)
}
