package footer

import (
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
)

func TestALiteralFileHasItsRows(t *testing.T) {
	columns := columnsOf(t, "n INT, s STRUCT(big BIGINT, words VARCHAR[]), m MAP(VARCHAR, INT[])")
	data, err := Literal(columns, []Values{
		{int32(-1), Values{int64(1) << 40, Values{"é", nil, "b"}}, Values{Values{"k", Values{int32(1), int32(2)}}, Values{"l", nil}}},
		{nil, nil, nil},
		{int32(2), Values{nil, Values{}}, Values{}},
	})
	assert.NoError(t, err)

	assert.Equal(t, "the rows", contents(t, data), `n: -1 null 2
s: {big:1099511627776,words:[é,null,b]} null {big:null,words:[]}
m: [{key:k,value:[1,2]},{key:l,value:null}] null []`)
}

func TestALiteralFilePacksBooleansAcrossBytes(t *testing.T) {
	var rows []Values
	for i := range 10 {
		rows = append(rows, Values{i%3 == 0})
	}
	data := assert.Must(Literal(columnsOf(t, "b BOOLEAN"), rows))
	assert.Equal(t, "the rows", contents(t, data), "b:"+strings.Repeat(" true false false", 3)+" true")
}

func TestALiteralValueMustFitItsColumn(t *testing.T) {
	for columns, row := range map[string]Values{
		"x BIGINT":        {int32(1)},
		"x INT[]":         {int32(1)},
		"x MAP(INT, INT)": {Values{Values{nil, int32(1)}}},
	} {
		assert.Fails(t, assert.ErrOf(Literal(columnsOf(t, columns), []Values{row})), "does not fit")
	}
}
