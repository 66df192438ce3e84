package partitioning_test

import (
	"bytes"
	"encoding/hex"
	"math"
	"math/big"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/test/assert"
)

func keysOf(t *testing.T, columns, keys string) []partitioning.Key {
	t.Helper()
	parsed, err := ddl.ParseColumns(columns)
	assert.NoError(t, err)
	definition := schema.NewDefinition(parsed)
	definition.PartitionBy, err = ddl.ParsePartitions(definition.Columns, keys)
	assert.NoError(t, err)
	return partitioning.KeysOf(definition)
}

// keyOn returns a key on the only column of a table, which is named c.
func keyOn(t *testing.T, kind, key string) partitioning.Key {
	t.Helper()
	return keysOf(t, "c "+kind, key)[0]
}

func valueOf(t *testing.T, key partitioning.Key, text string) scalar.Key {
	t.Helper()
	value, err := scalar.ParseValue(key.Column, text)
	assert.NoError(t, err)
	return value
}

// The hashes are those of the Iceberg table spec, Appendix B. The narrower types are hashed as the ones that they widen to.
func TestBucketsAreIcebergs(t *testing.T) {
	for _, test := range []struct {
		kind, text string
		hash       int32
	}{
		{"TINYINT", "34", 2017239379},
		{"INT", "34", 2017239379},
		{"BIGINT", "34", 2017239379},
		{"DECIMAL(4,2)", "14.20", -500754589},
		{"DECIMAL(38,2)", "14.20", -500754589},
		{"DATE", "2017-11-16", -653330422},
		{"TIME", "22:31:08", -662762989},
		{"TIMESTAMP_S", "2017-11-16T22:31:08", -2047944441},
		{"TIMESTAMP_MS", "2017-11-16T22:31:08", -2047944441},
		{"TIMESTAMP", "2017-11-16T22:31:08", -2047944441},
		{"TIMESTAMP", "2017-11-16T22:31:08.000001", -1207196810},
		{"TIMESTAMPTZ", "2017-11-16T14:31:08-08:00", -2047944441},
		{"TIMESTAMP_NS", "2017-11-16T22:31:08.000001001", -1207196810},
		{"VARCHAR", "iceberg", 1210000089},
		{"UUID", "f79c3e09-677c-4bbd-a479-3f349cb785e7", 1488055340},
		{"BLOB", `\x00\x01\x02\x03`, -188683207},
	} {
		key := keyOn(t, test.kind, "bucket(1, c)")
		for _, buckets := range []int32{10, math.MaxInt32} {
			key.Buckets = buckets
			want := (test.hash & math.MaxInt32) % buckets
			if got := key.Of(valueOf(t, key, test.text)).Int(); got != int64(want) {
				t.Errorf("%s %s in %d buckets: got %d, want %d", test.kind, test.text, buckets, got, want)
			}
		}
	}
}

func TestTwosComplement(t *testing.T) {
	for _, test := range []struct {
		n    int64
		size int
		want string
	}{
		{0, 0, "00"},
		{127, 0, "7f"},
		{128, 0, "0080"},
		{-128, 0, "80"},
		{-129, 0, "ff7f"},
		{-2, 4, "fffffffe"},
	} {
		if got := hex.EncodeToString(partitioning.TwosComplement(big.NewInt(test.n), test.size)); got != test.want {
			t.Errorf("%v: got %s", test, got)
		}
	}
}

func TestTheFolderOfAValue(t *testing.T) {
	for _, test := range []struct{ kind, key, text, want string }{
		{"INT", "c", "-7", "c_key=-7"},
		{"DOUBLE", "c", "-0", "c_key=0"},
		{"VARCHAR", "c", "a/b=c", "c_key=a%2Fb%3Dc"},
		{"VARCHAR", "c", "", "c_key="},
		{"VARCHAR", "c", "Null", "c_key=%4Eull"},
		{"VARCHAR", "c", "__HIVE_DEFAULT_PARTITION__", "c_key=%5F_HIVE_DEFAULT_PARTITION__"},
		{"INT", "bucket(10, c)", "34", "c_bucket=9"},
		{"DATE", "year(c)", "1969-12-31", "c_year=1969"},
		{"DATE", "month(c)", "2024-02-29", "c_month=2024-02"},
		{"DATE", "month(c)", "infinity", "c_month=infinity"},
		{"TIMESTAMP", "day(c)", "1969-12-31 23:59:59.999999", "c_day=1969-12-31"},
		{"TIMESTAMP_MS", "hour(c)", "2026-01-02 03:59:59", "c_hour=2026-01-02T03"},
		{"TIMESTAMPTZ", "day(c)", "2026-01-02 01:00+02", "c_day=2026-01-01"},
		{"TIMESTAMP_NS", "year(c)", "1677-12-01", "c_year=1677"},
	} {
		key := keyOn(t, test.kind, test.key)
		if got := key.Segment(key.Of(valueOf(t, key, test.text))); got != test.want {
			t.Errorf("%v: got %s", test, got)
		}
		if got := key.Segment(key.Of(nil)); got != key.Folder+"=__HIVE_DEFAULT_PARTITION__" {
			t.Errorf("%v: NULL is in %s", test, got)
		}
	}
}

func TestAFoldersNameHasALimit(t *testing.T) {
	key := keyOn(t, "VARCHAR", "c")
	longest := strings.Repeat("a", 255-len("c_key="))
	assert.NoError(t, key.CheckValue(scalar.Key(longest)))
	if err := key.CheckValue(scalar.Key(longest + "a")); err == nil {
		t.Error("a name of 256 bytes is allowed")
	}
}

func TestFoldersClashWithNothing(t *testing.T) {
	var got []string
	for _, key := range keysOf(t, `c INT, C_KEY INT, "a b" DATE`, `c, bucket(2, c), bucket(3, c), month("a b")`) {
		got = append(got, key.String()+" in "+key.Folder)
	}
	want := `c in c_key_; bucket(2, c) in c_bucket; bucket(3, c) in c_bucket_; month("a b") in a b_month`
	if strings.Join(got, "; ") != want {
		t.Errorf("got %q", got)
	}
}

func TestWhichKeysSuitWhichTypes(t *testing.T) {
	transforms := []records.Transform{partitioning.Identity, partitioning.Bucket, partitioning.Day, partitioning.Hour}
	for kind, want := range map[string]string{
		"INT":         "identity bucket",
		"VARCHAR":     "identity bucket",
		"TIME":        "identity bucket",
		"BOOLEAN":     "identity",
		"DOUBLE":      "identity",
		"DATE":        "identity bucket day",
		"TIMESTAMP":   "identity bucket day hour",
		"TIMESTAMPTZ": "identity bucket day hour",
		"INTERVAL":    "",
		"GEOMETRY":    "",
		"INT[]":       "",
	} {
		c, err := ddl.ParseType(kind)
		assert.NoError(t, err)
		var got []string
		for _, transform := range transforms {
			if partitioning.Check(&records.PartitionKey{Transform: transform, Buckets: 1}, c) == nil {
				got = append(got, partitioning.TransformName(transform))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", kind, got, want)
		}
	}
}

func TestParse(t *testing.T) {
	month := keyOn(t, "TIMESTAMP", "month(c)")
	for _, text := range []string{"2026-02", "2026-02-01", "2026-02-01 00:00"} {
		got, err := month.Parse(text)
		if err != nil || !bytes.Equal(got, valueOf(t, month, "2026-02-01")) {
			t.Errorf("%s: got %s, %v", text, month.Format(got), err)
		}
	}
	for text, want := range map[string]string{"2026-02-02": "the one that holds it is 2026-02", "2026": "does not fit"} {
		if _, err := month.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestWhereAFileLies(t *testing.T) {
	const rows = 10
	month := keyOn(t, "DATE", "month(c)")
	march := valueOf(t, month, "2026-03-01")
	between := func(least, most string, nulls *int64) *records.Stats {
		column := &records.ColumnStats{ColumnId: 1, Min: valueOf(t, month, least), Max: valueOf(t, month, most), Nulls: nulls}
		return &records.Stats{Columns: []*records.ColumnStats{column}}
	}
	none, one, all := new(int64(0)), new(int64(1)), new(int64(rows))
	inApril := []*records.PartitionValue{{Key: month.PartitionKey, Value: valueOf(t, month, "2026-04-01")}}
	byYear := []*records.PartitionValue{{Key: keyOn(t, "DATE", "year(c)").PartitionKey, Value: valueOf(t, month, "2026-01-01")}}

	for _, test := range []struct {
		name          string
		recorded      []*records.PartitionValue
		stats         *records.Stats
		folder        string
		before, after bool
	}{
		{"one month", nil, between("2026-02-01", "2026-02-28", none), "c_month=2026-02", true, false},
		{"the boundary's month", nil, between("2026-03-01", "2026-03-02", none), "c_month=2026-03", false, true},
		{"two earlier months", nil, between("2026-01-31", "2026-02-28", none), "", true, false},
		{"across the boundary", nil, between("2026-02-28", "2026-03-01", none), "", true, true},
		{"a NULL", nil, between("2026-02-01", "2026-02-02", one), "", true, true},
		{"uncounted NULLs", nil, between("2026-02-01", "2026-02-02", nil), "", true, true},
		{"only NULL", nil, between("2026-02-01", "2026-02-02", all), "c_month=__HIVE_DEFAULT_PARTITION__", false, true},
		{"no stats", nil, nil, "", true, true},
		{"on record", inApril, nil, "c_month=2026-04", false, true},
		{"on record for another key", byYear, nil, "", true, true},
	} {
		var folder string
		if value, ok := month.OfFile(test.recorded, test.stats, rows); ok {
			folder = month.Segment(value)
		}
		before, after := month.Side(march, test.recorded, test.stats, rows)
		if folder != test.folder || before != test.before || after != test.after {
			t.Errorf("%s: in %q, before %t, after %t", test.name, folder, before, after)
		}
	}
}

func TestEqualEndsDoNotAlwaysShowAPartition(t *testing.T) {
	bucket := keyOn(t, "INT", "bucket(1, c)")
	if _, ok := bucket.FromStats(&records.ColumnStats{Min: scalar.IntKey(1), Max: scalar.IntKey(3), Nulls: new(int64(0))}, 3); ok {
		t.Error("the ends of a range say nothing of the buckets between them")
	}

	float := keyOn(t, "DOUBLE", "c")
	if _, ok := float.FromStats(&records.ColumnStats{Min: scalar.FloatKey(1), Max: scalar.FloatKey(1), Nulls: new(int64(0))}, 3); ok {
		t.Error("the bounds say nothing of NaN")
	}
}
