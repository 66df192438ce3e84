package scalar_test

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"math"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rlfs/rlfs/internal/model/scalar"
)

// Keys are stored in the catalog, so their bytes must never change.
func TestTheBytesOfKeys(t *testing.T) {
	for _, test := range []struct{ kind, text, want string }{
		{"BIGINT", "0", "80"},
		{"BIGINT", "255", "81ff"},
		{"BIGINT", "256", "820100"},
		{"BIGINT", "-1", "7efe"},
		{"BIGINT", "-9223372036854775808", "777fffffffffffffff"},
		{"UBIGINT", "18446744073709551615", "88ffffffffffffffff"},
		{"BOOLEAN", "true", "8101"},
		{"DECIMAL(9,2)", "2.56", "820100"},
		{"DOUBLE", "1", "bff0000000000000"},
		{"FLOAT", "1", "bff0000000000000"},
		{"DOUBLE", "-1", "400fffffffffffff"},
		{"DATE", "1970-01-02", "8101"},
		{"TIMESTAMP_S", "1970-01-01 00:00:01", "830f4240"},
		{"TIMESTAMP_MS", "1970-01-01 00:00:01", "8203e8"},
		{"INTERVAL", "1 month 2 days 3 milliseconds", "010000000200000003000000"},
		{"VARCHAR", "é", "c3a9"},
	} {
		if got := hex.EncodeToString(valueOf(t, typeOf(t, test.kind), test.text)); got != test.want {
			t.Errorf("%s %s: got %s, want %s", test.kind, test.text, got, test.want)
		}
	}
}

func TestKeysSortAsTheirValuesDo(t *testing.T) {
	for kind, ascending := range map[string]string{
		"BOOLEAN":        "false true",
		"BIGINT":         "-9223372036854775808 -256 -255 -1 0 255 256 9223372036854775807",
		"UBIGINT":        "0 9223372036854775807 9223372036854775808 18446744073709551615",
		"DOUBLE":         "-inf -1e300 -0.5 -0 0 5e-324 2 inf nan",
		"DECIMAL(38,10)": "-9999999999999999999999999999.9999999999 -0.0000000001 0 1.28 25.6",
		"DATE":           "-infinity 0001-01-01 1969-12-31 1970-01-01 9999-12-31 infinity",
		"TIME":           "00:00 00:00:00.000001 9:00 10:00 24:00",
		"TIMESTAMPTZ":    "2026-01-01T09:00:00+09:30 2026-01-01T00:00:00Z 2025-12-31T23:00:00-01:01",
		"VARCHAR":        "A Z a aa b é",
	} {
		var previous scalar.Key
		for text := range strings.FieldsSeq(ascending) {
			key := valueOf(t, typeOf(t, kind), text)
			if bytes.Compare(previous, key) >= 0 {
				t.Errorf("%s: %s does not sort after the value before it", kind, text)
			}
			previous = key
		}
	}
}

func TestIntegerKeys(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.Int64().Draw(t, "a"), rapid.Int64().Draw(t, "b")
		key := scalar.IntKey(a)
		if bytes.Compare(key, scalar.IntKey(b)) != cmp.Compare(a, b) {
			t.Error("the keys sort otherwise")
		}
		if key.Int() != a || key.Big().Int64() != a {
			t.Errorf("it is decoded as %d and %d", key.Int(), key.Big())
		}
		if !bytes.Equal(key, scalar.BigKey(big.NewInt(a))) {
			t.Error("it has two keys")
		}
	})
}

func TestFloatKeys(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.Float64().Draw(t, "a"), rapid.Float64().Draw(t, "b")
		key := scalar.FloatKey(a)
		if a != b && bytes.Compare(key, scalar.FloatKey(b)) != cmp.Compare(a, b) {
			t.Error("the keys sort otherwise")
		}
		if math.Float64bits(key.Float()) != math.Float64bits(a) {
			t.Errorf("it is decoded as %g", key.Float())
		}
	})

	if !bytes.Equal(scalar.FloatKey(math.Copysign(math.NaN(), -1)), scalar.FloatKey(math.NaN())) {
		t.Error("NaN has two keys")
	}
}
