package replica

import (
	"testing"

	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestStoredJSONKeepsItsDigits(t *testing.T) {
	const long = "0.1000000000000000001"
	const row = `{"id":1,"j":{"n":` + long + `},"s":{"list":[[` + long + `]]}}` + "\n"
	lake := newLake(t, create("t", "id INT, j JSON, s STRUCT(list JSON[])"), rig.AppendText("t", row))
	pool := newPool(t, lake, Options{})

	assert.Equal(t, "the lookup", assert.Must(lookUp(t.Context(), pool, "id", "1")), row)
	want := []any{map[string]any{"n": long}, []any{[]any{long}}}
	assert.Equal(t, "the query", ask(t, pool, "SELECT j, s.list FROM t").Rows[0].AsSlice(), want)
}
