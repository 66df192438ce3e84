package e2e

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/client"
)

func TestRacingChangesLoseNoOther(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT, n INT")
	w.Apply(rig.AppendText("t", "id,n\n"+strings.ReplaceAll(series(1, 40), "\n", ",0\n")+",0"))
	var updates atomic.Int64
	var racers sync.WaitGroup
	for i := 1; i <= 8; i++ {
		racers.Go(func() {
			for _, mutation := range []string{`{"update": {"table": "t", "set": ["n = n + 1"], "where": "id = 40"}}`, deleteWhere("t", fmt.Sprint("id = ", i)), `{"compact": {}}`, rig.AppendText("t", fmt.Sprintf("id,n\n%d,0\n", 40+i))} {
				err := errorOf(w.Commit(t.Context(), rig.Request(t, mutation)))
				for client.IsConflict(err) {
					err = errorOf(w.Commit(t.Context(), rig.Request(t, mutation)))
				}
				if err != nil {
					t.Error(err)
				} else if strings.Contains(mutation, "update") {
					updates.Add(1)
				}
			}
		})
	}
	racers.Wait()
	equal(t, "the rows", query(m, "lake", allIDs), series(9, 48))
	equal(t, "the counter", query(m, "lake", "SELECT sum(n) FROM t"), fmt.Sprint(updates.Load()))
}

func TestAnAppendThatRacesAnAlterLandsInTheNewShape(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT, note VARCHAR, gone INT")
	upload := must(w.Upload(t.Context(), "a.csv", strings.NewReader("id,note,gone\n1,a,2\n")))
	w.Apply(`{"alter": {"table": "t", "rename_column": {"name": "note", "new_name": "text"}}}`, `{"alter": {"table": "t", "drop_column": {"name": "gone"}}}`,
		`{"alter": {"table": "t", "set_type": {"name": "id", "type": "BIGINT"}}}`)
	w.Apply(fmt.Sprintf(`{"append": {"table": "t", "files": [{"upload": %q}]}}`, upload.GetUpload()))
	rig.NewDuck(t).Same(m.Mount("lake").Parquet("main/t/data"), "(SELECT 1::BIGINT AS id, 'a' AS text)")
}

func TestStatsSpareADeleteTheFilesThatCannotMatch(t *testing.T) {
	m, bucket, duck := machine(t), rig.FakeS3(t), rig.NewDuck(t)
	m.Run("init", bucket.URL("lake"))
	for i := range 4 {
		m.Run("append", bucket.URL("lake"), "t", "--create", duck.Save(m.Path("a.parquet"), fmt.Sprintf("SELECT range AS id, hash(range) AS h FROM range(%d, %d)", i*400_000, (i+1)*400_000), "ROW_GROUP_SIZE 20480"))
	}
	bucket.Take()
	m.Run("delete", bucket.URL("lake"), "t", "--where", "id = 500000")
	if _, read := rig.Count(bucket.Take(), "^GET lake/data/"); read > must(os.Stat(m.Path("a.parquet"))).Size()/5 {
		t.Errorf("it read %d bytes, which is far more than one row group", read)
	}
}

func TestPruneKeepsEveryMatchAndDropsWhatStatsExclude(t *testing.T) {
	m, duck := machine(t), rig.NewDuck(t)
	w, long := newLake(m, "lake", ""), strings.Repeat("x", 600)
	cases := []struct {
		kind string
		// Each file's values, and for each path the numbers of the files that it must hold.
		files []string
		paths map[string]string
	}{
		{"DOUBLE", []string{"1, 2", "5, 'nan'", "'-0.0'", "NULL"}, map[string]string{"nan": "1", "3..": "1", "0": "1,2", "..-1": "1", "1.5": "0,1"}},
		{"UBIGINT", []string{"1, 2", "9223372036854775807, 9223372036854775808", "18446744073709551615"}, map[string]string{"9223372036854775808..": "1,2", "-5..1": "0", "3": ""}},
		{"UINTEGER", []string{"1, 4294967295", "7"}, map[string]string{"3000000000": "0"}},
		{"DECIMAL(20,2)", []string{"-1.28, -0.01", "0, 1.28", "2.56"}, map[string]string{"-0.5": "0", "1.275..1.285": "1", "1.281..2.559": "", "1.28..": "1,2"}},
		{"TIMESTAMPTZ", []string{"'2026-01-01 23:30:00+00'", "'2026-01-02 00:30:00+00'"}, map[string]string{"2026-01-02T05:00:00+05:30": "0", "2026-01-02..": "1"}},
		{"VARCHAR", []string{"'" + long + "b'", "'a..b'", "'é', '😀'", "''"}, map[string]string{"x..y": "0", "a%2E%2Eb": "1", "z..": "2", "b..c": ""}},
		{"DATE", []string{"'0001-01-01', '1969-12-31'", "'infinity'"}, map[string]string{"..1900-01-01": "0", "2026-01-01..": "1"}},
	}
	for i, c := range cases {
		for number, list := range c.files {
			rows := "(" + strings.ReplaceAll(list, ", ", "::"+c.kind+"), (") + "::" + c.kind + ")"
			w.Apply(appendFile(fmt.Sprint("t", i), duck.Save(m.Path("a.parquet"), fmt.Sprintf("SELECT %d AS file, v FROM (VALUES %s) AS r(v)", number, rows))))
		}
	}
	mount := m.Mount("lake")
	for i, c := range cases {
		for path, want := range c.paths {
			got := duck.Text("SELECT DISTINCT file FROM %s ORDER BY 1", mount.Parquet("main", fmt.Sprint("t", i), "@prune/v", path))
			equal(t, c.kind+" "+path, strings.ReplaceAll(got, "\n", ","), want)
		}
	}
}

func TestAdoptingReadsFootersAndChangesNothing(t *testing.T) {
	m, bucket, duck := machine(t), rig.FakeS3(t), rig.NewDuck(t)
	root, prefix := bucket.URL("lake"), bucket.URL("theirs")
	theirs := must(store.Open(t.Context(), must(store.Parse(prefix+"&anonymous=true"))))
	defer theirs.Close()
	put := func(day int) {
		rig.Check(t, theirs.PutBytes(t.Context(), fmt.Sprintf("day=2026-01-0%d/part.parquet", day), must(os.ReadFile(randomFile(m, fmt.Sprint(day, ".parquet"), 2)))))
	}
	put(1)
	put(2)
	m.Run("init", root)
	bucket.Take()
	m.Run("append", root, "t", prefix, "--in-place", "--create", "--partition-by", "day")
	if _, read := rig.Count(bucket.Take(), "^GET theirs/"); read > 4*2*blockcache.BlockSize {
		t.Errorf("it read %d bytes of two files", read)
	}
	put(3)
	matches(t, "a second run", m.Try("append", root, "t", prefix, "--in-place").Stderr, "skipped 2 files")

	closed := m.Mount(root)
	failsWith(t, "a read without --allow-data", errorOf(os.ReadFile(closed.Path("main/t/data", closed.List("main/t/data")[0]))), syscall.EIO)
	matches(t, "its cause", closed.Status().LastError.Message, "--allow-data")
	duck.Same(m.Mount(root, "--allow-data", prefix).Parquet("main/t/data"),
		"(SELECT id, ('2026-01-0' || filename[-9])::DATE AS day FROM "+rig.Parquet(m.Path("?.parquet"))+")")

	rig.Check(t, theirs.PutBytes(t.Context(), "day=2026-01-01/part.parquet", bytes.Replace(must(os.ReadFile(m.Path("1.parquet"))), []byte("DuckDB"), []byte("Goose!"), 1)))
	m.Refused(1, "has changed", "sql", root, "SELECT max(id) FROM t", "--allow-data", prefix, "--cache-size", "0")
	m.Refused(1, "has changed", "append", root, "t", prefix, "--in-place")
	bucket.Take()
	m.Run("drop", root, "t")
	m.Run("expire", root, "--keep-last", "1")
	m.Run("gc", root, "--grace", "0")
	equal(t, "changes to their objects", count(bucket.Take(), "^(PUT|POST|DELETE) theirs"), 0)
}

// linkMany gives a file many names in a folder.
func linkMany(t *testing.T, file, dir string, count int) {
	rig.Check(t, os.MkdirAll(dir, 0o777))
	data := must(os.ReadFile(file))
	for i := range count {
		const links = 10_000 // file systems limit them
		if name := fmt.Sprintf("%s/%06d.parquet", dir, i); i%links == 0 {
			rig.Check(t, os.WriteFile(name, data, 0o666))
		} else {
			rig.Check(t, os.Link(fmt.Sprintf("%s/%06d.parquet", dir, i-i%links), name))
		}
	}
}

func TestAdoptingResumesAfterAKill(t *testing.T) {
	m := machine(t)
	linkMany(t, rig.NewDuck(t).Save(m.Path("a.parquet"), "SELECT 1 AS id"), m.Path("theirs"), 20_001)
	m.Run("init", "lake")
	mount, adopt := m.Mount("lake"), []string{"append", "lake", "t", "theirs", "--in-place", "--create"}
	first := m.Start(adopt...)
	first.Await("it had committed a batch", func() bool { return len(mount.List("main")) > 0 })
	first.Kill()
	m.Run(adopt...)
	matches(t, "the table", mount.Read("main/t/table.json"), `"rows": 20001,`)
}

func TestLongWorkShowsProgressOnATerminal(t *testing.T) {
	m := machine(t)
	linkMany(t, rig.NewDuck(t).Save(m.Path("a.parquet"), "SELECT 1 AS id"), m.Path("in"), 1500)
	m.Run("init", "lake")
	matches(t, "the terminal", m.Exec(rig.Tool(t, "script"), "-qec", "stty cols 100; rlfs append lake t in --create", "/dev/null"), `\r[a-z ]+ +\d+% `)
}

// TestSpreadsheetFilesGiveTheSameTable saves real files as spreadsheets and Windows do.
func TestSpreadsheetFilesGiveTheSameTable(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"airports", "seattle-weather", "birdstrikes"} {
		t.Run(name, func(t *testing.T) {
			original := rig.Shared(t, "data/"+name+".csv")
			m, duck := machine(t), rig.NewDuck(t)
			rows := must(csv.NewReader(bytes.NewReader(must(os.ReadFile(original)))).ReadAll())[:1000]
			rows[0][0] += " é€"
			save := func(comma rune, change func(string) string) string {
				var text strings.Builder
				out := csv.NewWriter(&text)
				out.Comma = comma
				for _, row := range rows {
					changed := make([]string, len(row))
					for i, field := range row {
						changed[i] = change(field)
					}
					rig.Check(t, out.Write(changed))
				}
				out.Flush()
				return text.String()
			}
			same, decimal := func(field string) string { return field }, regexp.MustCompile(`^(-?\d+)\.(\d+)$`)
			clean, european := save(',', same), save(';', func(field string) string { return decimal.ReplaceAllString(field, "$1,$2") })
			crlf, blank := strings.ReplaceAll(clean, "\n", "\r\n"), strings.Repeat(",", len(rows[0])-1)+"\n"
			variants := map[string]string{
				"clean": clean, "european": european, "bom": "\uFEFF" + crlf, "empty_rows": strings.Replace(clean, "\n", "\n\n"+blank, 5) + blank,
				"title": "Report" + blank + blank + clean, "utf16": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(save('\t', same))),
				"windows": must(charmap.Windows1252.NewEncoder().String("Bericht\r\n\r\n" + strings.ReplaceAll(european, "\n", "\r\n"))),
			}
			w := newLake(m, "lake", "")
			for table, content := range variants {
				w.Apply(appendFile(table, m.Write(table+".csv", content)))
			}
			mount := m.Mount("lake")
			for table := range variants {
				duck.Same(mount.Parquet("main", table, "data"), mount.Parquet("main/clean/data"))
			}
			equal(t, "the difference from DuckDB's reading", duck.Difference(mount.Parquet("main/clean/data"), "read_csv("+rig.Quote(m.Path("clean.csv"))+")"), "")
		})
	}
}
