package e2e

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/test/rig"
)

// checkDiff compares the head with an earlier snapshot whose rows its columns can hold.
func (h *history) checkDiff() {
	from := h.head / 2
	_, isAtStart := h.tables[from]
	_, isAtEnd := h.tables[h.head]
	if !isAtStart || !isAtEnd {
		return
	}
	end := fmt.Sprint("s", h.head)
	view := projection{history: h, byName: h.tables[from] != h.tables[h.head], from: fmt.Sprint("s", from), to: end}
	start := "(" + view.sql() + ")"
	if view.narrows {
		return
	}

	var got struct {
		Inserted int `json:"rows_inserted"`
		Deleted  int `json:"rows_deleted"`
	}
	rig.Check(h, json.Unmarshal([]byte(h.m.Run("diff", "lake", "t", fmt.Sprint(from), fmt.Sprint(h.head), "--json")), &got))
	want := h.duck.Text("SELECT (SELECT count(*) FROM (FROM %s EXCEPT ALL FROM %s)), (SELECT count(*) FROM (FROM %[2]s EXCEPT ALL FROM %[1]s))", end, start)
	equal(h, fmt.Sprint("the rows inserted and deleted since ", from), fmt.Sprint(got.Inserted, ",", got.Deleted), want)
}

// checkRows holds a range of @rows to the same rows of data/.
func (h *history) checkRows(mount *rig.Mount) {
	if _, exists := h.tables[h.head]; !exists {
		return
	}
	const count = 5
	skip := h.head * 3

	got := mount.Read("main/t/@rows", fmt.Sprint(skip+1, "..", skip+count, ".jsonl"))
	want := h.duck.Text("SELECT to_json(t) FROM %s t LIMIT %d OFFSET %d", mount.Parquet("main/t/data"), count, skip)
	equal(h, "a range of rows", strings.TrimSuffix(got, "\n"), strings.ReplaceAll(want, ":NaN", `:"NaN"`))
}
