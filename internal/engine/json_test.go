package engine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
)

func TestAValueOfTypeJSONComesAsItIsWritten(t *testing.T) {
	const long = "0.1000000000000000001"
	const value = "'" + long + "'::JSON"

	inSession(t, func(s *Session, _ string) {
		for expression, want := range map[string]string{
			value:                                             long,
			"'123456789012345678901234567890'::JSON":          "123456789012345678901234567890",
			"[" + value + ", NULL]":                           "[" + long + ",null]",
			"[" + value + "]::JSON[1]":                        "[" + long + "]",
			"MAP {'k': " + value + "}":                        `{"k":` + long + "}",
			"MAP {'1'::JSON: 2}":                              `{"1":2}`,
			"union_value(u := " + value + ")":                 `{"u":` + long + "}",
			"{'JSON': 1, 'a JSON)': " + value + ", 'd': 1.5}": `{"JSON":1,"a JSON)":` + long + `,"d":1.5}`,
			"'JSON)'::ENUM('JSON)')":                          `"JSON)"`,
			"(1, '[2]'::JSON)":                                "[1,[2]]",
			"'{ \"a\" :\n \"NaN, ]\" }'::JSON":                `{"a":"NaN, ]"}`,
			`'[NaN, -inf, "nan", 1, ]'::JSON`:                 `["NaN","-Infinity","nan",1]`,
			"'null'::JSON":                                    "null",
			"NULL::JSON":                                      "NULL",
		} {
			query := "SELECT " + expression + " AS a, 1 AS a"
			got := "NULL"
			err := s.EachRow(query, nil, assert.Must(s.Describe(query)), true, 1, func(values []*string) error {
				if values[0] != nil {
					got = *values[0]
				}
				return nil
			})
			assert.Equal(t, "the error of "+expression, err, nil)
			assert.Equal(t, expression, got, want)
		}
	})
}

func TestACallOfErrorFailsAQueryWhoseRowsComeAsJSON(t *testing.T) {
	inSession(t, func(s *Session, _ string) {
		const query = "SELECT if(count(*) > 0, error('bad rows'), NULL) FROM range(3)"
		err := s.EachRow(query, nil, assert.Must(s.Describe(query)), true, 1, func([]*string) error { return nil })
		assert.Equal(t, "whether it failed so", strings.Contains(fmt.Sprint(err), "bad rows"), true)
	})
}
