package meaning

import (
	"encoding/json"
	"strings"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// readSpark reads Spark's schema, in which a type is a name or an object.
func (f *File) readSpark(parsed *footer.Footer) {
	encoded := parsed.Metadata(footer.SparkSchemaKey)
	if !strings.HasPrefix(string(encoded), "{") { // Spark 1.1 wrote Scala, and had none of these types
		return
	}

	var root any
	if err := json.Unmarshal(encoded, &root); err != nil {
		f.Unread = append(f.Unread, footer.SparkSchemaKey)
		return
	}
	f.matchSpark(root, &schema.Column{Kind: schema.Struct, Children: parsed.Columns})
}

func (f *File) matchSpark(sparkType any, c *schema.Column) {
	if name, isLeaf := sparkType.(string); isLeaf {
		f.matchSparkLeaf(name, c)
		return
	}

	about, _ := sparkType.(map[string]any)
	switch kind := about["type"]; {
	case kind == "udt": // a user-defined type, such as MLlib's vector
		f.Columns[c] = OfForeignType("Spark's "+udtClass(about), "")
		f.matchSpark(about["sqlType"], c)
	case kind == "array" && c.Kind == schema.List:
		f.matchSpark(about["elementType"], c.Children[0])
	case kind == "map" && c.Kind == schema.Map:
		f.matchSpark(about["keyType"], c.Children[0])
		f.matchSpark(about["valueType"], c.Children[1])
	case kind == "struct" && c.Kind == schema.Struct:
		fields, _ := about["fields"].([]any)
		f.matchSparkFields(fields, c.Children)
	}
}

func (f *File) matchSparkFields(fields []any, columns []*schema.Column) {
	named := byName(columns)
	for _, field := range fields {
		about, _ := field.(map[string]any)
		name, _ := about["name"].(string)
		if c := named[name]; c != nil {
			f.matchSpark(about["type"], c)
		}
	}
}

func (f *File) matchSparkLeaf(name string, c *schema.Column) {
	fields, isInterval := strings.CutPrefix(name, "interval ")
	inMonths := strings.HasPrefix(fields, "year") || strings.HasPrefix(fields, "month")
	switch {
	case name == "variant" && c.Kind == schema.Struct: // before 4.1, Parquet's own type does not say so
		f.Columns[c] = OfForeignType("Spark's variant", "")
	case isInterval && inMonths && c.Kind == schema.Int32:
		f.Columns[c] = Meaning{Sort: Duration, Unit: schema.Months}
	case isInterval && !inMonths && c.Kind == schema.Int64:
		f.Columns[c] = Meaning{Sort: Duration, Unit: schema.Microseconds}
	}
}

func udtClass(about map[string]any) string {
	if class, inScala := about["class"].(string); inScala {
		return class
	}
	class, _ := about["pyClass"].(string)
	return class
}
