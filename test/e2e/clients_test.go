package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// alteredTables makes a table out of four writers' files, takes it through every kind of edit, and returns folders to read.
func alteredTables(m *rig.Machine, duck *rig.Duck, root string) (folders []string) {
	python(m, "write.py")
	const seen = "TIMESTAMP '2026-12-25 10:00:00.123'"
	const rows = "SELECT range AS id, " + seen + " AS seen, seen::TIMESTAMPTZ AS zoned, 'a' AS kind, {city: 'Lima'} AS place, ['z'] AS tags FROM range(5, 5005)"
	duck.Save(m.Path("duckdb.parquet"), rows, "ROW_GROUP_SIZE 2048")

	w := newLake(m, root, "")
	for _, name := range []string{"duckdb", "polars", "pandas", "pyarrow"} {
		w.Apply(appendFile("t", m.Path(name+".parquet")))
	}
	got := query(m, root, "SELECT string_agg(kind, '' ORDER BY id) FROM t WHERE id < 6 AND seen = "+seen)
	if got != "bcda" {
		m.T.Errorf("the mixed files give %q", got)
	}

	folders = []string{"@snapshot/1/main/t/@prune/id/0", "@snapshot/4/main/t/data"}
	for _, mutations := range [][]string{
		{
			alterT(`"rename_column": {"name": "kind", "new_name": "sort"}`),
			alterT(`"drop_column": {"name": "zoned"}`),
		},
		{
			alterT(`"add_column": {"name": "n", "type": "SMALLINT", "default": "7"}`),
			alterT(`"add_column": {"name": "price", "type": "DECIMAL(9,2)"}`),
			deleteWhere("t", "id IN (9, 3)"),
		},
		{
			alterT(`"set_type": {"name": "n", "type": "BIGINT"}`),
			alterT(`"add_column": {"name": "place.zip", "type": "INT"}`),
			rig.AppendText("t", "id,price\n0,1.5\n"),
		},
		{alterT(`"drop_column": {"name": "id"}`)},
		{alterT(`"partition_by": {"keys": "year(seen), n"}`), `{"compact": {}}`},
	} {
		snapshot := w.Apply(mutations...)
		folders = append(folders, fmt.Sprintf("@snapshot/%d/main/t/data", snapshot))
	}
	return folders
}

func TestPolarsAndPandasAgreeWithDuckDB(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	folders := alteredTables(m, duck, "lake")
	mount := m.Mount("lake")
	for i, folder := range folders {
		folders[i] = mount.Path(folder)
		checkMidpoints(t, duck, folders[i])
	}

	python(m, "read.py", folders...)
	for i, folder := range folders {
		byDuckDB := rig.Parquet(folder + "/*")
		byPolars := rig.Parquet(m.Path(fmt.Sprintf("polars-%d.parquet", i)))
		byPandas := rig.Parquet(m.Path(fmt.Sprintf("pandas-%d.parquet", i)))
		duck.Same(byPolars, byDuckDB)
		equal(t, "the difference in pandas, for "+folder, duck.Difference(byPandas, byDuckDB), "")
	}
}

func TestWhatIsRemovedIsInNoByteOfLaterFiles(t *testing.T) {
	m := machine(t)
	python(m, "write.py")
	w := newLake(m, "lake", "")
	mount := m.Mount("lake")
	holds := func(snapshot int64, marker string) bool {
		return strings.Contains(fmt.Sprint(contents(t, mount.Path("@snapshot", snapshot))), marker)
	}

	first := w.Apply(appendFile("t", m.Path("marker.parquet")))
	equal(t, "the markers are in the file", holds(first, "zz-marker") && holds(first, "yy-column"), true)

	deleted := w.Apply(deleteWhere("t", "id = 1500"))
	equal(t, "the deleted row is there", holds(deleted, "zz-marker"), false)

	dropped := w.Apply(alterT(`"drop_column": {"name": "other"}`))
	equal(t, "the dropped column is there", holds(dropped, "yy-column"), false)
	equal(t, "the rows", query(m, "lake", "SELECT count(*), max(text) FROM t"), "2999,row 999")

	w.Apply(appendFile("bare", m.Path("no-stats.parquet")))
	equal(t, "rows of a file without stats", rig.NewDuck(t).Text("SELECT count(*) FROM %s", mount.Parquet("main/bare/@prune/v/5")), "2")
}

func TestEverydayTools(t *testing.T) {
	m := machine(t)
	rig.Tool(t, "rsync")
	rig.Tool(t, "jq")
	w := newLake(m, "lake", "")
	w.Apply(appendFile("t", randomFile(m, "a.parquet", 2)), appendFile("u", m.Path("a.parquet")))
	w.Apply(appendID(1))
	m.MountAt(m.Path("mnt"), "lake")

	for script, want := range map[string]string{
		`cp -r mnt/main/t copy && diff -r copy mnt/main/t && chmod -R u+w copy && echo same`:                           "^same$",
		`rsync -a --chmod=u+w mnt/@snapshot/1/main/t/data/ sync && rsync -rti --chmod=u+w mnt/@head/main/t/data/ sync`: `^(\.d.*\n)?>f\+{9} \S+parquet$`,
		`tar -C mnt/@snapshot/2 -cf - main | tar -tf - | grep -c parquet`:                                              "^3$",
		`diff -rq mnt/@snapshot/1/main/t/data mnt/@snapshot/2/main/t/data; diff -r mnt/@snapshot/[12]/main/u/data`:     `^Only in mnt/@snapshot/2/main/t/data: \S+$`,
		`du -sb mnt/main/t/data | cut -f1 | jq -n --slurpfile t mnt/main/t/table.json 'input == $t[0].bytes'`:          "^true$",
		`jq -s 'map(.rows) | add' mnt/main/t/files.jsonl`:                                                              "^262145$",
		`df -m --output=used,avail mnt | tail -1`:                                                                      `^ *[45] +0$`,
	} {
		matches(t, script, m.Exec("sh", "-c", script), want)
	}
}
