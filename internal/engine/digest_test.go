package engine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
)

// wantEqualRows checks which rows share a digest. Each set is its rows' numbers.
func wantEqualRows(t *testing.T, s *Session, source, columns string, sets ...string) {
	t.Helper()
	digests, err := s.Digests(source, columnsOf(t, columns), "number")
	assert.NoError(t, err)
	wantRows(t, s, "SELECT string_agg(n::VARCHAR, ' ' ORDER BY n) FROM "+digests+" GROUP BY content ORDER BY min(n)", sets...)
}

func TestDigestsAreEqualJustForEqualRows(t *testing.T) {
	const source = `(VALUES
		(1, 'ab', 'c', [1]), (2, 'a', 'bc', [1]), (3, 'ab', 'c', [1]),
		(4, '', NULL, []), (5, NULL, '', []), (6, NULL, '', NULL), (7, NULL, '', [NULL]), (8, NULL, '', NULL)
	) AS t(number, a, b, c)`
	inSession(t, func(s *Session, _ string) {
		wantEqualRows(t, s, source, "a VARCHAR, b VARCHAR, c INT[]", "1 3", "2", "4", "5", "6 8", "7")
	})
}

func TestDigestsTellApartWhatDuckDBHoldsEqual(t *testing.T) {
	const source = `(VALUES
		(1, '0'::DOUBLE, ['0'::FLOAT], INTERVAL 30 DAYS), (2, '-0'::DOUBLE, ['0'::FLOAT], INTERVAL 30 DAYS),
		(3, '0'::DOUBLE, ['-0'::FLOAT], INTERVAL 30 DAYS), (4, '0'::DOUBLE, ['0'::FLOAT], INTERVAL 1 MONTH),
		(5, '0'::DOUBLE, ['0'::FLOAT], INTERVAL 30 DAYS)
	) AS t(number, a, b, c)`
	inSession(t, func(s *Session, _ string) {
		wantEqualRows(t, s, source, "a DOUBLE, b FLOAT[], c INTERVAL", "1 5", "2", "3", "4")
	})
}

func TestDigestsCoverEveryBand(t *testing.T) {
	var columns, values []string
	for i := range BandLeaves {
		columns = append(columns, fmt.Sprintf("c%d INT", i))
		values = append(values, fmt.Sprintf("0 AS c%d", i))
	}
	columns = append(columns, "last INT")
	source := "(SELECT range AS number, " + strings.Join(values, ", ") + ", range % 2 AS last FROM range(4))"

	inSession(t, func(s *Session, _ string) {
		wantEqualRows(t, s, source, strings.Join(columns, ", "), "0 2", "1 3")
	})
}
