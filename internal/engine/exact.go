package engine

import (
	"regexp"
	"strings"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// ownType matches, in the SQL of a type, those that only DuckDB has. It matches quoted text too, so that is passed over.
var ownType = regexp.MustCompile(`"[^"]*"|'[^']*'|\b(U?HUGEINT|BIGNUM|BIT)([,)\[]|$)`)

// portableType has types that hold the same values in place of DuckDB's own. It would write a sum() as a DOUBLE.
func portableType(sqlType string) string {
	return ownType.ReplaceAllStringFunc(sqlType, func(token string) string {
		match := ownType.FindStringSubmatch(token)
		switch match[1] {
		case "":
			return token
		case "BIT":
			return "VARCHAR" + match[2]
		default:
			return "DECIMAL(38,0)" + match[2]
		}
	})
}

// exactSQL is a query for another's rows, which fails if a file would not hold a value exactly. Lossy names the types
// of which that file's format holds only some values.
func (s *Session) exactSQL(query string, lossy *regexp.Regexp) (string, error) {
	columns, err := s.Describe(query)
	if err != nil {
		return "", err
	}

	list := make([]string, len(columns))
	for i, name := range names.Distinct(NamesOf(columns)) {
		value := footer.SubsetName(i)
		sqlType := portableType(columns[i].Type)
		if sqlType != columns[i].Type {
			value = "CAST(" + value + " AS " + sqlType + ")"
		}

		if lossy.MatchString(sqlType) {
			c, err := ddl.ParseType(sqlType)
			if err != nil {
				return "", fault.Invalid.Errorf("column %s cannot be written exactly; cast it to VARCHAR or JSON: %w", name, err)
			}
			c.Name = name
			value = storable(value, schema.Path{c})
		}
		list[i] = value + " AS " + names.Identifier(name)
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM (" + query + ")" + ByPosition(len(list)), nil
}
