package footer

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rlfs/rlfs/test/assert"
)

func TestStitch(t *testing.T) {
	numbers := written(t, []arrow.Field{field("n", arrow.PrimitiveTypes.Int64)}, []string{`[{"n": 1}, {"n": 2}]`, `[{"n": 3}]`})
	words := []arrow.Field{field("w", arrow.BinaryTypes.String)}
	two := written(t, words, []string{`[{"w": "a"}, {"w": "b"}]`})
	one := written(t, words, []string{`[{"w": "c"}]`})
	tile := func(s sample, group int) Tile { return Tile{From: s.Footer, Group: s.Groups[group]} }

	segments, err := Stitch([][]Tile{{tile(numbers, 0), tile(two, 0)}, {tile(numbers, 1), tile(one, 0)}})
	assert.NoError(t, err)
	stitched := open(t, join(segments, numbers, two, one))
	assert.Equal(t, "contents", contents(t, stitched.data), "n: 1 2 3\nw: a b c")
	assert.Equal(t, "stats", stitched.stats(), "n 1..3 nulls=0; w a..c nulls=0")
	checkPacked(t, stitched.data)

	_, err = Stitch([][]Tile{{tile(numbers, 0), tile(one, 0)}})
	assert.Fails(t, err, "do not fit together")
	_, err = Stitch([][]Tile{{tile(numbers, 0)}, {tile(one, 0)}})
	assert.Fails(t, err, "do not fit together")
}
