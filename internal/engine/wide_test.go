package engine

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

func TestTheBandsOfAWideQueryAreJoinedRowByRow(t *testing.T) {
	const columns = 400
	q := WideQuery{Rest: "FROM range(3) t(n) ORDER BY n DESC"}
	for i := range columns {
		q.Columns = append(q.Columns, &schema.Column{Kind: schema.Varchar})
		q.Values = append(q.Values, fmt.Sprintf("CASE WHEN n < 2 THEN repeat('é', n * %d) END", i))
	}

	inSession(t, func(s *Session, _ string) {
		s.memory = leastMemory // which has room for too few of the columns
		assert.Equal(t, "the bands", len(s.Bands(q.Columns)), 3)
		n := 2
		assert.NoError(t, s.StreamWide(q, false, func(row []*string) error {
			assert.Equal(t, "a row's length", len(row), columns)
			for i, value := range row {
				if (value == nil) != (n == 2) || value != nil && *value != strings.Repeat("é", n*i) {
					t.Errorf("column %d of row %d is wrong", i, n)
				}
			}
			n--
			return nil
		}))
		assert.Equal(t, "the rows left", n, -1)

		tooMuch := errors.New("too much")
		q.Spooled = func(int) error { return tooMuch }
		assert.Fails(t, s.StreamWide(q, false, func([]*string) error { return nil }), "too much")
	})
}
