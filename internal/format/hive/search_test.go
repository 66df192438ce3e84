package hive

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/api"
)

// files is a Place, with the size of each file by its path.
type files map[string]int64

func (files) Name(path string) string { return path }

func (f files) HasFile(_ context.Context, path string) bool {
	_, has := f[path]
	return has
}

func (f files) Sample(_ context.Context, folder string) (names []string) {
	for name := range f {
		if strings.HasPrefix(name, folder+"/") {
			names = append(names, path.Base(name))
		}
	}
	return names
}

// placeOf takes paths, of which those that end in ! are empty.
func placeOf(paths string) files {
	place := files{}
	for name := range strings.FieldsSeq(paths) {
		name, isEmpty := strings.CutSuffix(name, "!")
		place[name] = 1000
		if isEmpty {
			place[name] = 0
		}
	}
	return place
}

// show marks a parent's key with ^, an ancestor's with ^^, and a file that may be empty with ?.
func show(name string, data Data) string {
	for _, c := range data.Constants {
		value := "NULL"
		if c.Value != nil {
			value = fmt.Sprintf("%q", *c.Value)
		}
		name += " " + strings.Repeat("^", int(c.Scope)) + c.Column + "=" + value
	}
	if data.MayBeEmpty {
		name += " ?"
	}
	return name
}

// find returns a line for each data file at or under a path, and then for each notice or the error.
func find(t *testing.T, place files, given string) string {
	search := NewSearch(AllEndings)
	target := Target{Place: place, Shown: given, Path: given, Typed: given}
	if size, isFile := place[given]; isFile {
		found := show(path.Base(given), search.File(t.Context(), target, size))
		return strings.Join(append([]string{found}, search.Notices...), "\n")
	}

	entries := func(yield func(Entry, error) bool) {
		for _, name := range slices.Sorted(maps.Keys(place)) {
			relative, inside := strings.CutPrefix(name, given+"/")
			if !inside {
				continue
			}
			wantsMore := yield(Entry{Path: relative, Size: place[name]}, nil)
			if !wantsMore {
				return
			}
		}
	}

	var lines []string
	err := search.Folder(t.Context(), target, entries, func(entry Entry, data Data) error {
		lines = append(lines, show(entry.Path, data))
		return nil
	})
	if err != nil {
		return err.Error()
	}
	return strings.Join(append(lines, search.Notices...), "\n")
}

func TestKeysInPaths(t *testing.T) {
	for _, c := range []struct{ file, given, want string }{
		{"/ev/day=2/a.csv", "/ev", `day=2/a.csv day="2"`},
		{"/ev/day=2/a.csv", "/ev/day=2", `a.csv ^day="2"`},
		{"/ev/day=2/a.csv", "/ev/day=2/a.csv", `a.csv ^day="2"`},
		{"/env=prod/ev/y=1/m=2/d=3/a.csv", "/env=prod/ev/y=1/m=2", `d=3/a.csv ^^env="prod" ^y="1" ^m="2" d="3"`},
		{"/ev/day=2/run7/a.csv", "/ev/day=2/run7", `a.csv ^^day="2"`},
		{"/ev/k=a%2Fb+c/n=__HIVE_DEFAULT_PARTITION__/a.csv", "/ev/k=a%2Fb+c", `n=__HIVE_DEFAULT_PARTITION__/a.csv ^k="a/b+c" n=NULL`},
		{"/gvfs/smb-share:server=nas/a.csv", "/gvfs/smb-share:server=nas", `a.csv`},
		{"/tmp/YWJjZA==/a.csv", "/tmp/YWJjZA==", `a.csv`},
		{"/ev/day=2.csv", "/ev", `day=2.csv`},
		{"/tmp/YWJjZGU=/a.csv", "/tmp/YWJjZGU=", `a.csv ^^YWJjZGU=""`},
		{"/ev/_k=1/a.csv", "/ev", `_k=1/a.csv _k="1"`},
		{"/ev/k=100%/n=%ff/=x/a.csv", "/ev", `k=100%/n=%ff/=x/a.csv k="100%" n="%ff"`},
		{"/ev/k=%4EULL/a.csv", "/ev", `k=%4EULL/a.csv k="NULL"`},
		{
			"/ev/k=NULL/a.csv", "/ev", "k=NULL/a.csv k=NULL\n" +
				"a folder key=NULL is taken for no value, as DuckDB reads it; if the value is the text NULL, rename the folder to key=%4EULL",
		},
	} {
		got := find(t, placeOf(c.file), c.given)
		if got != c.want {
			t.Errorf("%s, given %s: got %s, want %s", c.file, c.given, got, c.want)
		}
	}
}

func TestALinkHidesNoKey(t *testing.T) {
	target := Target{Place: files{}, Path: "/ev/day=2/a.csv", Typed: "/links/region=eu/a.csv"}
	got := show("", NewSearch(AllEndings).File(t.Context(), target, 1000))
	if want := ` ^day="2" ^region="eu"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyTheFirstRepeatIsRemarkedOn(t *testing.T) {
	search := NewSearch(AllEndings)
	for _, name := range []string{"/a.csv", "/b.csv", "/b.csv", "/a.csv"} {
		search.File(t.Context(), Target{Place: files{}, Path: name, Typed: name}, 1000)
	}

	if len(search.Notices) != 1 || !strings.HasPrefix(search.Notices[0], "/b.csv is given more than once") {
		t.Errorf("got the notices %q", search.Notices)
	}
}

func TestAListNamesThreeFiles(t *testing.T) {
	for given, want := range map[string]string{"a": "a", "a b c": "a, b, c", "a b c d e": "a, b, c and 2 more"} {
		if got := List(strings.Fields(given)); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}

func TestWhatIsNotData(t *testing.T) {
	const uuid = "0b9a1f0e-7c1d-4b52-9a53-3c0d6f2e8a11"
	for _, c := range []struct{ name, place, given, want string }{
		{"Redshift", "/o/0000_part_00 /o/manifest", "/o", "0000_part_00\npassed over /o/manifest, named like"},
		{"Redshift with a prefix", "/o/venue_0000_part_00 /o/venue_manifest", "/o", "venue_0000_part_00\npassed over /o/venue_manifest,"},
		{"Athena", "/o/20260101_x /o/" + uuid + "-manifest.csv", "/o", "20260101_x\npassed over /o/" + uuid},
		{"DynamoDB", "/o/data/x.json.gz /o/manifest-files.json /o/manifest-summary.json", "/o", "data/x.json.gz\npassed over /o/manifest-files.json, /o/manifest-summary.json,"},
		{"RDS", "/o/db/t/1/a.parquet /o/export_info_x.json", "/o", "db/t/1/a.parquet\npassed over /o/export_info_x.json"},
		{"a schema", "/o/a.parquet /o/orders.metadata.json /o/schema.json", "/o", "a.parquet\npassed over /o/orders.metadata.json, /o/schema.json,"},
		{"manifests alone are data", "/o/a-manifest.json /o/b-manifest.json", "/o", "a-manifest.json\nb-manifest.json"},
		{"a ship's manifest", "/o/a.csv /o/manifest.csv", "/o", "a.csv\nmanifest.csv"},
		{"other endings", "/o/a.csv /o/notes.txt", "/o", "a.csv\n/o: passed over 1 files"},
		{"hidden files and markers", "/o/.a.csv /o/_b/c.csv /o/d_$folder$ /o/e.CSV.GZ", "/o", "e.CSV.GZ"},
		{"nothing", "/o/_SUCCESS!", "/o", "/o holds no file"},

		{"a finished job", "/o/_SUCCESS! /o/0.json! /o/1.json", "/o", "0.json ?\n1.json"},
		{"its partition", "/o/_SUCCESS! /o/d=1/0.json!", "/o/d=1", `0.json ^d="1" ?`},
		{"its part by name", "/o/_SUCCESS! /o/0.json!", "/o/0.json", "0.json ?"},
		{"another job's marker", "/o/_SUCCESS! /o/later/0.json! /o/z.json", "/o", "later/0.json\nz.json"},
		{"an unfinished job", "/o/_temporary/0/a.json /o/b.json", "/o", "b.json\n/o has files under _temporary"},
		{"a stream", "/o/_spark_metadata/0 /o/b.json", "/o", "b.json\n/o is the output of a Spark stream"},
		{"Databricks", "/o/_committed_1 /o/b.json", "/o", "b.json\n/o was written by Databricks"},

		{"Delta", "/t/_delta_log/0.json /t/a.parquet", "/t", "/t holds files of a Delta table"},
		{"Delta's log", "/t/_delta_log/0.json /t/a.parquet", "/t/_delta_log", "/t/_delta_log holds files of a Delta table"},
		{"a warehouse", "/w/t/_delta_log/0.json /w/t/a.parquet", "/w", "/w holds files of a Delta table"},
		{"a Delta partition", "/t/_delta_log/0.json /t/d=1/h=2/a.parquet", "/t/d=1/h=2", "/t/d=1/h=2 holds files of a Delta table"},
		{"a Delta file", "/t/_delta_log/0.json /t/aB/a.parquet", "/t/aB/a.parquet", "a.parquet\n/t holds files of a Delta table"},
		{"a Hudi partition", "/t/.hoodie/hoodie.properties /t/d=1/a.parquet", "/t/d=1", "/t/d=1 holds files of a Hudi table"},
		{"Iceberg's data", "/t/metadata/v1.metadata.json /t/data/a.parquet", "/t/data", "/t/data holds files of an Iceberg table"},
		{"an Iceberg partition", "/t/metadata/snap-1-1-x.avro /t/data/0101/d=1/a.parquet", "/t/data/0101/d=1", "/t/data/0101/d=1 holds files of an Iceberg table"},
		{"a plain data/", "/t/metadata/notes.txt /t/data/a.parquet", "/t/data", "a.parquet"},
		{"a table in a mount", "/t/_delta_log/0.json /t/schema.sql /t/table.json /t/data/a.parquet", "/t/data", "a.parquet"},
		{"a Delta table's data/", "/t/_delta_log/0.json /t/schema.sql /t/data/a.parquet", "/t/data", "/t/data holds files of a Delta table"},
		{"Paimon", "/t/snapshot/LATEST /t/bucket-0/a.parquet", "/t/bucket-0", "/t/bucket-0 holds files of a Paimon table"},
		{"DuckLake", "/l.files/main/t/ducklake-" + uuid + ".parquet", "/l.files/main/t", "/l.files/main/t holds files of a DuckLake"},
		{"rlfs", "/r/data/0b9a1f0e-0000000001-00000001-0123456789abcdef.pack", "/r/data", "/r/data holds files of an rlfs root"},
	} {
		got := find(t, placeOf(c.place), c.given)
		sameLines := strings.Count(got, "\n") == strings.Count(c.want, "\n")
		if !strings.HasPrefix(got, c.want) || !sameLines {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, c.want)
		}
	}
}

func TestWhatAShellsStarBrings(t *testing.T) {
	for _, c := range []struct {
		given, want string
		notices     int
	}{
		{"o/_SUCCESS o/_temporary o/_committed_1 o/part-0 o/part-0.crc", "o/part-0", 0},
		{"o/manifest o/part-0", "o/part-0", 1},
		{"o/_mine.csv o/part-0", "o/_mine.csv o/part-0", 0},
		{"o/manifest.json", "o/manifest.json", 0},
		{"s3://b/manifest o/part-0", "s3://b/manifest o/part-0", 0},
	} {
		var given []*api.File
		for name := range strings.FieldsSeq(c.given) {
			given = append(given, &api.File{Name: name})
		}

		kept, notices := WithoutSidecars(given, (*api.File).GetName)
		var got []string
		for _, file := range kept {
			got = append(got, file.Name)
		}
		if strings.Join(got, " ") != c.want || len(notices) != c.notices {
			t.Errorf("%s: got %s with %q", c.given, got, notices)
		}
	}
}
