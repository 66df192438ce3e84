package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/test/rig"
)

// replaceTable makes the name t stand for a new table, in one commit or with a gap between two.
func (h *history) replaceTable() {
	h.duck.Exec("DROP TABLE t; CREATE TABLE t (%s)", historyColumns)
	create := fmt.Sprintf(`{"create": {"table": "stage", "columns": %q}}`, historyColumns)
	load := fmt.Sprintf(`{"append": {"table": "stage", %s}}`, h.input())
	h.duck.Exec("INSERT INTO t BY NAME FROM input")

	remove := `{"drop": {"table": "t"}}`
	if h.random.IntN(3) == 0 {
		remove = rename("t", "attic."+h.newName())
		h.inAttic[h.tables[h.head]] = true
	}
	if h.random.IntN(2) == 0 {
		h.commitGap(create, remove)
		h.commit(h.head, load, rename("stage", "t"))
		return
	}
	h.commit(h.head, create, load, remove, rename("stage", "t"))
}

// moveAwayAndBack changes the table while it has another name.
func (h *history) moveAwayAndBack() {
	table, away := h.tables[h.head], pick(h, "main.u", "away.t")
	h.commitGap(rename("t", away), fmt.Sprintf(`{"append": {"table": %q, %s}}`, away, h.input()))
	h.duck.Exec("INSERT INTO t BY NAME FROM input; DELETE FROM t WHERE id %% 3 = 0")
	h.commit(table, deleteWhere(away, "id % 3 = 0"), rename(away, "main.t"))
}

func rename(from, to string) string {
	return fmt.Sprintf(`{"rename": {"table": %q, "new_name": %q}}`, from, to)
}

// commitGap makes a snapshot that has no table t.
func (h *history) commitGap(mutations ...string) {
	h.Cleanup(h.logIfFailed(h.head+1, fmt.Sprint(mutations)))
	h.head = h.w.Apply(mutations...)
}

// commit makes a snapshot at which t is a certain table, with the rows that DuckDB's has.
func (h *history) commit(table int64, mutations ...string) {
	h.commitGap(mutations...)
	h.record(table)
	h.reshaped, h.rowsChanged = h.head, true
}

// checkChanges checks the last commit, and ranges of any length, whose ends may have no table t.
func (h *history) checkChanges(mount *rig.Mount) {
	if !h.rowsChanged {
		equal(h, "rows in the changes of an alter or a compaction", h.duck.Text("SELECT count(*) FROM %s", mount.Parquet("@changes", h.head, "main/t/*")), "0")
	}
	h.checkRange(mount, h.head-1, h.head)
	h.checkRange(mount, max(h.head-1-h.random.Int64N(5), 0), h.head)
	h.checkRange(mount, h.random.Int64N(h.head), h.head)
	h.checkRange(mount, h.random.Int64N(h.head-1), h.head-1)
}

// checkRange checks that the rows at one snapshot, plus inserted, minus deleted, are those at another.
func (h *history) checkRange(mount *rig.Mount, from, to int64) {
	_, isAtStart := h.tables[from]
	_, isAtEnd := h.tables[to]
	if !isAtStart && !isAtEnd {
		return
	}
	last, end := to, fmt.Sprint("FROM s", to)
	if !isAtEnd {
		last, end = to-1, fmt.Sprintf("FROM s%d WHERE false", to-1)
	}
	start, narrows := fmt.Sprintf("FROM s%d WHERE false", last), false
	if isAtStart {
		view := projection{history: h, byName: h.tables[from] != h.tables[last], from: fmt.Sprint("s", from), to: fmt.Sprint("s", last)}
		start, narrows = view.sql(), view.narrows
	}

	side := func(name string) string { return mount.Parquet("@changes", fmt.Sprint(from, "..", to), "main/t", name) }
	for _, name := range []string{"inserted", "deleted"} {
		_, err := h.duck.Try("SELECT count(*) FROM " + side(name))
		if err != nil && name == "deleted" && narrows {
			matches(h, "why the deleted rows cannot be read", mount.Status().LastError.Message, "cannot hold exactly")
			return
		}
		if err != nil {
			h.Fatalf("%v: %s", err, mount.Status().LastError.Message)
		}
		equal(h, "the columns of "+side(name), h.duck.Columns(side(name)), h.duck.Columns(fmt.Sprint("s", last)))
		h.checkForms(mount.Path("@changes", fmt.Sprint(from, "..", to), "main/t", name))
	}
	h.duck.Same("("+start+" UNION ALL FROM "+side("inserted")+")", "("+end+" UNION ALL FROM "+side("deleted")+")")
}

// projection gives one snapshot's rows another's columns.
type projection struct {
	*history
	from, to string
	// byName is set if they are two tables, whose columns have no common past.
	byName bool
	// narrows is set by sql if a type may not hold the older values.
	narrows bool
}

func (p *projection) sql() string {
	var list []string
	for _, c := range p.describe(p.to) {
		value := "CASE WHEN s IS NOT NULL THEN " + p.structure() + " END"
		if c.name != "s" {
			value = p.value("", p.describe(p.from), c)
		}
		list = append(list, value+" AS "+c.name)
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM " + p.from
}

func (p *projection) structure() string {
	older := p.describe("(SELECT s.* FROM " + p.from + ")")
	var fields []string
	for _, c := range p.describe("(SELECT s.* FROM " + p.to + ")") {
		fields = append(fields, c.name+" := "+p.value("s.", older, c))
	}
	return "struct_pack(" + strings.Join(fields, ", ") + ")"
}

func (p *projection) value(prefix string, older []column, c column) string {
	at := slices.IndexFunc(older, func(old column) bool {
		if p.byName {
			return old.name == c.name
		}
		return p.firstName(old.name) == p.firstName(c.name)
	})
	if at < 0 {
		return cmp.Or(p.defaults[p.firstName(c.name)], "NULL") + "::" + c.kind
	}
	for kind := wider[c.kind]; kind != ""; kind = wider[kind] {
		p.narrows = p.narrows || kind == older[at].kind
	}
	return "TRY_CAST(" + prefix + older[at].name + " AS " + c.kind + ")"
}

// firstName is the name that a column was made with. Only those of a new table are ever given twice.
func (h *history) firstName(name string) string { return cmp.Or(h.firstNames[name], name) }
