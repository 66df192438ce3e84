package tree

import (
	"testing"

	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestAnEndOfARangeMayBeHeadATagOrAnInstant(t *testing.T) {
	lake := shop(t)
	lake.Apply(`{"tag": {"name": "a..b/c", "snapshot": 3}}`)
	r := read(t, lake)

	for segment, want := range map[string]string{
		"v1..head":                      "2..6",
		"1..v1":                         "1..2",
		"v1":                            "2",
		"v1..a%2E%2Eb%2Fc":              "2..3",
		"3..2999-01-01":                 "3..6",
		"3..2999-01-01T00%3A00%3A00.5Z": "3..6",
	} {
		assert.Equal(t, segment, assert.Must(r.ReadLink("@changes/"+segment)), want)
	}
	assert.Equal(t, "the deleted rows", r.rows("@changes/v1..head/main/orders/deleted"), r.rows("@changes/2..6/main/orders/deleted"))
	assert.Equal(t, "a range that runs backwards exists", r.exists("@changes/head..v1"), false)

	lake.Apply(rig.AppendText("orders", "id\n9\n"))
	assert.Equal(t, "the link after a commit", assert.Must(r.ReadLink("@changes/v1..head")), "2..7")
}
