package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// Each table is far larger in memory than the writer's budget, and tiny as a file.
func TestWhatATableTookInItCanChange(t *testing.T) {
	t.Parallel()
	columns := func(count int, format string) string {
		list := make([]string, count)
		for i := range list {
			list[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(list, ", ")
	}

	for name, rows := range map[string]string{
		"long text":      "SELECT range AS id, md5(id::VARCHAR) || repeat('lorem ipsum ', 400) AS c0 FROM range(30000)",
		"sparse columns": "SELECT range AS id, " + columns(300, "if(id %% 300 = %[1]d, 'x', NULL) AS c%[1]d") + " FROM range(30000)",
		"many columns":   "SELECT range AS id, " + columns(2100, "'v' || range + %[1]d AS c%[1]d") + " FROM range(20)",
	} {
		t.Run(name, func(t *testing.T) {
			m := machine(t)
			duck := rig.NewDuck(t)
			newLake(m, "lake", "", "--memory", "192MiB")
			input := rig.Parquet(duck.Save(m.Path("a.parquet"), rows, "COMPRESSION zstd", "ROW_GROUP_SIZE 8192"))
			m.Run("append", "lake", "t", "a.parquet", "--create")

			mount := m.Mount("lake")
			// outOfOrder counts the rows for which a comparison with the row before holds.
			outOfOrder := func(comparison string) string {
				return duck.Text("SELECT count(*) FROM (SELECT %s AS back FROM %s) WHERE back", comparison, mount.Parquet("main/t/data"))
			}
			check := func(want string) {
				t.Helper()
				const digest = "SELECT count(*), sum(hash(id, c0)) FROM %s"
				equal(t, want, duck.Text(digest, mount.Parquet("main/t/data")), duck.Text(digest, "("+want+")"))
			}

			deleted := m.Run("delete", "lake", "t", "--where", "id = 5")
			check("FROM " + input + " WHERE id <> 5")
			equal(t, "rows out of order", outOfOrder("id < lag(id) OVER (PARTITION BY filename ORDER BY file_row_number)"), "0")

			m.Run("update", "lake", "t", "--set", "c0 = 'new'", "--where", "id = 7")
			m.Run("compact", "lake", "t", "--sort-by", "id DESC")
			equal(t, "rows out of order", outOfOrder("id > lag(id) OVER ()"), "0")

			m.Run("revert", "lake", deleted)
			check("SELECT id, if(id = 7, 'new', c0) AS c0 FROM " + input)
		})
	}
}

func TestRowsGoToThousandsOfPartitions(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	m.Run("init", "lake")
	m.Run("create", "lake", "t", "id BIGINT, p BIGINT", "--partition-by", "p")
	input := duck.Save(m.Path("a.parquet"), "SELECT range AS id, range % 1100 AS p FROM range(3300)")
	m.Run("append", "lake", "t", input)

	mount := m.Mount("lake")
	equal(t, "the files", len(mount.List("main/t/data")), 1100)
	equal(t, "a partition", duck.Text("SELECT id FROM %s ORDER BY id", mount.Parquet("main/t/@partitions/p_key=7")), "7\n1107\n2207")

	m.Run("alter", "lake", "t", "partition-by", "")
	m.Run("compact", "lake")
	equal(t, "the files after compaction", len(mount.List("main/t/data")), 1)
	duck.Same(mount.Parquet("main/t/data"), rig.Parquet(input))
}

func TestFewDescriptorsAreEnough(t *testing.T) {
	onEachStore(t, func(t *testing.T, m *rig.Machine, root string) {
		limited := func(args ...string) string {
			return m.Exec("sh", append([]string{"-c", `ulimit -n 64 && exec "$0" "$@"`, rlfs}, args...)...)
		}

		m.Run("create", root, "t", "id BIGINT, p BIGINT", "--partition-by", "p")
		input := rig.NewDuck(t).Save(m.Path("a.parquet"), "SELECT hash(range)::HUGEINT % 1000000007 AS id, range % 500 AS p FROM range(500000)")
		limited("append", root, "t", input)
		matches(t, "the rows", limited("sql", root, "SELECT count(id) FROM t"), "500000")

		m.Run("alter", root, "t", "partition-by", "")
		limited("compact", root)
		matches(t, "the rows after compaction", limited("sql", root, "SELECT count(id) FROM t"), "500000")
	})
}
