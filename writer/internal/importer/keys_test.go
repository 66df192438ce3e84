package importer

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

func TestAFileOfKeysIsReadOnceForAllDataFiles(t *testing.T) {
	const columns = "n BIGINT"
	s := newScripted(t, 0)
	s.name(0, from(0), "t")
	s.define(0, 0, numbered(columns))

	var reads atomic.Int64
	var deletes lakes.Deletes
	for _, query := range []string{"SELECT 0 AS n", "SELECT unnest([2, 5])::BIGINT AS n", "SELECT 1 AS n WHERE false"} {
		keys := s.file(columns, query)
		keys.Rows = lakes.UnknownRows
		interpret := keys.Interpret
		keys.Interpret = func(parsed *footer.Footer, definition *schema.Definition) (lakes.Reading, error) {
			reads.Add(1)
			return interpret(parsed, definition)
		}
		deletes.Keys = append(deletes.Keys, lakes.Keys{Columns: numbered(columns), File: keys})
	}
	for first := 0; first < 6; first += 2 {
		s.piece(0, from(0), s.file(columns, fmt.Sprintf("SELECT range AS n FROM range(%d, %d)", first, first+2)), deletes)
	}

	r := newRoot(t, s.duck)
	r.mustImport(s, &api.ImportRequest{})
	r.expect(0, "t(n BIGINT): 1 3 4")
	assert.Equal(t, "reads of keys", reads.Load(), 3)
}

func TestAKeyInAStructThatIsNullIsNull(t *testing.T) {
	const columns = "p STRUCT(x INT), n INT"
	s := newScripted(t, 0)
	s.name(0, from(0), "t")
	s.define(0, 0, numbered(columns)[1:])
	rows := s.file(columns, "FROM (VALUES ({'x': 1}, 1), ({'x': NULL}, 2), (NULL, 3), ({'x': 4}, 4)) AS v(p, n)")
	keys := lakes.Keys{Columns: numbered(columns)[:1], File: s.file(columns, "FROM (VALUES ({'x': 1}), ({'x': NULL})) AS v(p)")}
	s.piece(0, from(0), rows, lakes.Deletes{Keys: []lakes.Keys{keys}})

	r := newRoot(t, s.duck)
	r.mustImport(s, &api.ImportRequest{})
	r.expect(0, "t(n INTEGER): 4")
}
