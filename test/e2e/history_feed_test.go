package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/test/rig"
)

// checkChanges checks the last commit, and ranges of any length, whose ends may have no table t.
func (h *history) checkChanges(mount *rig.Mount) {
	if !h.rowsChanged {
		rows := h.duck.Text("SELECT count(*) FROM %s", mount.Parquet("@changes", h.head, "main/t/*"))
		equal(h, "rows in the changes of an alter or a compaction", rows, "0")
	}

	passing := h.duck.Text("SELECT count(*) FROM (FROM %s EXCEPT ALL FROM s%d)", mount.Parquet("@changes", h.head, "main/t/inserted"), h.head)
	equal(h, "rows that a commit inserted, and that its snapshot lacks", passing, "0")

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

	// The feed has the columns of the last snapshot in the range that has a table t.
	last := to
	end := fmt.Sprint("FROM s", to)
	if !isAtEnd {
		last = to - 1
		end = fmt.Sprintf("FROM s%d WHERE false", last)
	}

	start := fmt.Sprintf("FROM s%d WHERE false", last)
	narrows := false
	if isAtStart {
		view := projection{history: h, byName: h.tables[from] != h.tables[last], from: fmt.Sprint("s", from), to: fmt.Sprint("s", last)}
		start = view.sql()
		narrows = view.narrows
	}

	span := fmt.Sprint(from, "..", to)
	side := func(name string) string { return mount.Parquet("@changes", span, "main/t", name) }
	for _, name := range []string{"inserted", "deleted"} {
		_, err := h.duck.Try("SELECT count(*) FROM " + side(name))
		mayBeRefused := name == "deleted" && narrows
		if err != nil && mayBeRefused {
			matches(h, "why the deleted rows cannot be read", mount.Status().LastError.Message, "cannot hold exactly")
			return
		}
		if err != nil {
			h.Fatalf("%v: %s", err, mount.Status().LastError.Message)
		}

		equal(h, "the columns of "+side(name), h.duck.Columns(side(name)), h.duck.Columns(fmt.Sprint("s", last)))
		h.checkForms(mount.Path("@changes", span, "main/t", name))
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
		if kind == older[at].kind {
			p.narrows = true
		}
	}
	return "TRY_CAST(" + prefix + older[at].name + " AS " + c.kind + ")"
}

// firstName is the name that a column was made with. Only those of a new table are ever given twice.
func (h *history) firstName(name string) string { return cmp.Or(h.firstNames[name], name) }
