package ducklake

import (
	"testing"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

var structSpellings = map[string]string{
	`{'a': 'it''s', 'b': '', 'c': NULL}`:                `{'a': 'it\'s', 'b': '', 'c': NULL}`,
	`{'a': 'C:\dir\\'}`:                                 `{'a': 'C:\\dir\\\\'}`,
	`{'a': {'d': CAST('2026-01-02' AS VARCHAR)}}`:       `{'a': {'d': '2026-01-02'}}`,
	`{'a': '10:00:00+01'::TIME WITH TIME ZONE, 'b': 1}`: `{'a': '10:00:00+01', 'b': 1}`,
	`{'a': CONCAT('x', chr(0), '')}`:                    "{'a': 'x\x00'}",
	`{'l': ['\'],'], 'm': {'a:'=1}, 'it''s': -1e-07}`:   `{'l': ['\'],'], 'm': {'a:'=1}, 'it\'s': -1e-07}`,
}

func TestAStructThatIsSpelledAsSQLIsSpelledAsText(t *testing.T) {
	for sql, text := range structSpellings {
		assert.Equal(t, sql, assert.Must(respellStruct(sql)), text)
	}
}

func TestAStructThatIsSpelledAsTextStays(t *testing.T) {
	for _, text := range []string{`{'a': 'it\'s'}`, `{'a': 'dogs\'', 'b': 1}`, `{'a': word, 'b': 'x,\\y'}`, `{'a': 'CAST(\'x\' AS DATE)'}`, `{'a': 1`, ``} {
		assert.Equal(t, text, assert.Must(respellStruct(text)), text)
	}
}

func TestAStructThatMayBeSpelledEitherWayIsRefused(t *testing.T) {
	assert.FailsAs(t, assert.ErrOf(respellStruct(`{'a': 'x,\\y'}`)), fault.ErrInvalid, "ducklake_flush_inlined_data")
}

func FuzzRespellStruct(f *testing.F) {
	for sql := range structSpellings {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, text string) {
		respelled, err := respellStruct(text)
		if err == nil && len(respelled) > 2*len(text) {
			t.Errorf("%q grew to %q", text, respelled)
		}
	})
}
