package footer

import (
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
)

func keysOf(t *testing.T, data []byte) string {
	t.Helper()
	return strings.Join(reader(t, data).MetaData().KeyValueMetadata().Keys(), " ")
}

func TestAnEditDropsTheKeysThatDescribeOldColumns(t *testing.T) {
	original := people(t).withMetadata(t,
		"owner", "me",
		"ARROW:schema", "",
		"pandas", "{}",
		"org.apache.spark.sql.parquet.row.metadata", "{}",
		"iceberg.schema", "{}",
		"parquet.avro.schema", "{}",
		"geo", "{}",
		"empty", "",
	)
	edited := apply(t, original.keepAll(), original)

	assert.Equal(t, "keys", keysOf(t, edited.data), "owner empty")
	assert.Equal(t, "a value", string(edited.Metadata("owner")), "me")
	assert.Equal(t, "an empty value is there", edited.Metadata("empty") != nil, true)
	assert.Equal(t, "a dropped one is there", edited.Metadata("pandas") != nil, false)
}

func TestMetadataThatChangesWhatAReaderSeesIsNotServed(t *testing.T) {
	for _, test := range []struct {
		key, value string
		fits       bool
	}{
		{"owner", "me", true},
		{PandasKey, `{"index_columns": [{"kind": "range", "start": 0, "step": 1}], "columns": [{"name": "c", "field_name": "c"}]}`, true},
		{PandasKey, `{"index_columns": ["c"]}`, false},
		{PandasKey, `{"columns": [{"name": 0, "field_name": "0"}]}`, false},
		{PandasKey, `{`, false},
		{ArrowKey, "not base64", false},
	} {
		f := constant(t, "INT", "1").withMetadata(t, test.key, test.value)
		assert.Equal(t, test.value, f.Fits(f.table()), test.fits)
	}
}

func TestGeoFollowsARename(t *testing.T) {
	const about = `{"encoding": "WKB", "crs": "EPSG:3857", "edges": "planar", "bbox": [0, 0, 1, 1], "geometry_types": ["Point"]}`
	original := constant(t, "BLOB", "").withMetadata(t, "geo", `{"columns": {"c": `+about+`}}`)
	assert.Equal(t, "what lasts", original.Columns[0].Geo, `{"crs":"EPSG:3857","encoding":"WKB"}`)

	edit := original.keepAll()
	edit.Columns[0].Name = "shape"
	got := reader(t, apply(t, edit, original).data).MetaData().KeyValueMetadata().FindValue("geo")
	const want = `{"version":"1.0.0","primary_column":"shape","columns":{"shape":{"crs":"EPSG:3857","encoding":"WKB","geometry_types":[]}}}`
	assert.Equal(t, "geo", *got, want)
}

func TestCalendar(t *testing.T) {
	for _, test := range []struct {
		metadata []string
		want     Calendar
	}{
		{nil, Calendar{}},
		{[]string{sparkVersionKey, "2.4.8"}, Calendar{dates: true, timestamps: true, int96: true}},
		{[]string{sparkVersionKey, "3.0.1"}, Calendar{int96: true}},
		{[]string{sparkVersionKey, "3.1.0"}, Calendar{}},
		{[]string{sparkVersionKey, "4.0.0"}, Calendar{}},
		{[]string{sparkVersionKey, "3.5.0", sparkLegacyKey, ""}, Calendar{dates: true, timestamps: true}},
		{[]string{sparkVersionKey, "3.5.0", sparkLegacyInt96Key, ""}, Calendar{int96: true}},
		{[]string{hiveProlepticKey, "false"}, Calendar{dates: true, int96: true, ByHive: true}},
		{[]string{hiveProlepticKey, "true"}, Calendar{int96: true, ByHive: true}},
		{[]string{HiveZoneKey, "UTC"}, Calendar{}},
	} {
		f := constant(t, "DATE", "").withMetadata(t, test.metadata...)
		assert.Equal(t, strings.Join(test.metadata, " "), f.Calendar(), test.want)
	}
}

func TestACalendarsKeysStayOnlyWithJulianDates(t *testing.T) {
	const both = sparkVersionKey + " " + SparkZoneKey
	for _, test := range []struct{ kind, value, want string }{
		{"DATE", "1582-10-04", both},
		{"DATE", "1582-10-15", ""},
		{"DATE", "", ""},
		{"TIMESTAMPTZ", "1500-01-01", both},
		{"TIMESTAMPTZ", "1582-10-15", ""},
		{"TIMESTAMP", "1500-01-01", ""},
	} {
		original := constant(t, test.kind, test.value).withMetadata(t, sparkVersionKey, "2.4.8", SparkZoneKey, "UTC")
		edited := apply(t, original.keepAll(), original)
		assert.Equal(t, test.kind+" "+test.value, keysOf(t, edited.data), test.want)
	}
}
