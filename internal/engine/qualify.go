package engine

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// QualifyMain puts "main." before each table's name in a SELECT that has no schema, and for which isInMain holds.
// The rest of the text stays as it is. So does all of it, if it does not parse or has an odd space.
func (s *Session) QualifyMain(query string, isInMain func(name string) bool) (string, error) {
	if strings.ContainsFunc(query, isOddSpace) {
		return query, nil
	}
	root, err := s.syntaxOf(query)
	if fault.Invalid.Is(err) {
		return query, nil
	}
	if err != nil {
		return "", err
	}
	starts, err := bareTableStarts(root, len(query), isInMain)
	if err != nil {
		return "", err
	}

	for _, start := range slices.Backward(starts) {
		isLiteral := query[start] == '\'' // FROM 't' names a table too, but takes no schema in DuckDB 1.5
		if !isLiteral {
			query = query[:start] + names.DefaultSchema + "." + query[start:]
		}
	}
	return query, nil
}

// isOddSpace holds for all that DuckDB replaces with a plain space before it parses, which shifts the offsets that it reports.
func isOddSpace(r rune) bool { return r > unicode.MaxASCII && unicode.In(r, unicode.Zs, unicode.Cf) }

// bareTableStarts returns, in order, the offsets of the wanted names that have no schema and are not those of WITH clauses.
func bareTableStarts(root tree, length int, isWanted func(name string) bool) ([]int64, error) {
	var starts []int64
	err := root.walk(nil, func(node tree, scope []string) error {
		path := node.child("qualified_name").texts("path")
		isBareTable := node.text("type") == "BASE_TABLE" && len(path) == 1
		if !isBareTable || slices.Contains(scope, names.Fold(path[0])) || !isWanted(path[0]) {
			return nil
		}

		location, _ := node["query_location"].(json.Number)
		start, err := location.Int64()
		isInText := err == nil && start < int64(length) // DuckDB does not say where every name lies
		if isInText {
			starts = append(starts, start)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	slices.Sort(starts)
	return slices.Compact(starts), nil // DuckDB copies parts of some queries
}
