package tree

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestAWalkOfTheWholeTree(t *testing.T) {
	lake := newLake(t,
		`{"create": {"table": "t", "columns": "id INT"}}`,
		rig.AppendText("t", "id\n1\n"),
		`{"tag": {"name": "a:b", "snapshot": 1}}`,
	)
	assert.Equal(t, "the tree", "\n"+read(t, lake).walk("."), `
@README.txt
@branch/
@head -> @snapshot/2
@snapshot/
@snapshot/0/
@snapshot/0/@info.json
@snapshot/0/@views.sql
@snapshot/0/main/
@snapshot/1/
@snapshot/1/@info.json
@snapshot/1/@views.sql
@snapshot/1/main/
@snapshot/1/main/t/
@snapshot/1/main/t/about.txt
@snapshot/1/main/t/data/
@snapshot/1/main/t/data/EMPTY
@snapshot/1/main/t/files.jsonl
@snapshot/1/main/t/files.txt
@snapshot/1/main/t/history.jsonl
@snapshot/1/main/t/schema.json
@snapshot/1/main/t/schema.sql
@snapshot/1/main/t/table.json
@snapshot/2/
@snapshot/2/@info.json
@snapshot/2/@views.sql
@snapshot/2/main/
@snapshot/2/main/t/
@snapshot/2/main/t/about.txt
@snapshot/2/main/t/data/
@snapshot/2/main/t/data/FILE
@snapshot/2/main/t/files.jsonl
@snapshot/2/main/t/files.txt
@snapshot/2/main/t/history.jsonl
@snapshot/2/main/t/schema.json
@snapshot/2/main/t/schema.sql
@snapshot/2/main/t/table.json
@status.json
@tag/
@tag/a%3Ab -> ../@snapshot/1
@time/
@views.sql
main/
main/t/
main/t/about.txt
main/t/data/
main/t/data/FILE
main/t/files.jsonl
main/t/files.txt
main/t/history.jsonl
main/t/schema.json
main/t/schema.sql
main/t/table.json
`)
}

func TestWhatEachFolderLists(t *testing.T) {
	r := read(t, shop(t))
	listings := map[string]string{
		".":                                  "@README.txt @branch @head @snapshot @status.json @tag @time @views.sql main odd",
		"main":                               "cities.view.sql orders",
		"odd":                                "a%2Fb",
		"odd/a%2Fb/data":                     "EMPTY",
		"@snapshot":                          "0 1 2 3 4 5 6",
		"@snapshot/4":                        "@info.json @views.sql main",
		"@snapshot/4/main":                   "orders",
		"main/orders/@snapshot":              "1 2 3 4",
		"main/orders/@snapshot/6/data":       "FILE FILE",
		"main/orders/@partitions":            "city_key=Lima city_key=Osaka",
		"main/orders/@prune":                 "city id",
		"main/orders/@prune/id":              "",
		"main/orders/@prune/id/9":            "EMPTY",
		"main/orders/@lookup":                "city id",
		"main/orders/@sealed":                "EMPTY",
		"@changes":                           "",
		"@changes/4":                         "main",
		"@changes/3..5":                      "main odd",
		"@changes/3..5/odd":                  "a%2Fb",
		"@changes/2..4/main/orders":          "deleted inserted",
		"@changes/2..4/main/orders/inserted": "3-FILE",
		"@changes/2..4/main/orders/deleted":  "4-FILE",
		"@changes/1..3/main/orders/inserted": "2-FILE 3-FILE",
		"@changes/1..3/main/orders/deleted":  "3-EMPTY",
	}
	for dir, want := range listings {
		assert.Equal(t, dir, r.list(dir), want)
	}
}

func TestWhereEachLinkLeads(t *testing.T) {
	r := read(t, shop(t))
	third := r.fields("@snapshot/3/@info.json", "time")
	targets := map[string]string{
		"@head":            "@snapshot/6",
		"@tag/v1":          "../@snapshot/2",
		"@time/2999-01-01": "../@snapshot/6",
		"@time/" + third:   "../@snapshot/3",
		"@time/" + strings.ReplaceAll(third, ":", "%3A"): "../@snapshot/3",
	}
	for link, want := range targets {
		assert.Equal(t, link, assert.Must(r.ReadLink(link)), want)
	}
}

func TestEachPathHasTheTimeOfItsLastCommit(t *testing.T) {
	r := read(t, shop(t))
	commits := map[string]string{
		".":                       "6",
		"main/cities.view.sql":    "6",
		"main/orders":             "4",
		"main/orders/table.json":  "4",
		"@snapshot/3/main/orders": "3",
		"@tag/v1":                 "2",
		"@snapshot/3/main/orders/data/" + r.names("@snapshot/3/main/orders/data")[0]: "2",
	}
	for name, commit := range commits {
		want := assert.Must(r.Stat("@snapshot/" + commit)).ModTime()
		assert.Equal(t, name, assert.Must(r.Lstat(name)).ModTime().UnixMicro(), want.UnixMicro())
	}
}

func TestHiddenHistoryCanStillBeEntered(t *testing.T) {
	r := newReader(t, openRoots(t, shop(t).Root), Options{HideHistory: true})
	assert.Equal(t, "the top", r.list("."), "@README.txt @head @status.json @tag @time @views.sql main odd")
	assert.Equal(t, "a snapshot", r.list("@snapshot/1/main"), "orders")
}

// versionOf is the part of a text's or a listing's version that every process agrees on.
func (r reader) versionOf(name string) string {
	switch node := assert.Must(r.tree.Nodes.Resolve(ctx, name)).Node.(type) {
	case *vfs.Dir:
		return node.Version.Content + "|" + assert.Must(node.Open(ctx)).Version.Content
	case *vfs.Text:
		return node.Version.Content
	default:
		return ""
	}
}

func TestTwoTreesOfOneLakeAgreeOnEveryVersion(t *testing.T) {
	lake := shop(t)
	first := read(t, lake)
	second := read(t, lake)

	for _, top := range []string{".", "@log.jsonl", "@changes/1..4", "main/orders/@snapshot", "main/orders/@partitions"} {
		err := fs.WalkDir(first, top, func(name string, _ fs.DirEntry, err error) error {
			if name != "@status.json" {
				assert.Equal(t, name, second.versionOf(name), first.versionOf(name))
			}
			return err
		})
		rig.Check(t, err)
	}
}

func TestAVersionChangesWithWhatItStandsFor(t *testing.T) {
	lake := shop(t)
	r := read(t, lake)
	paths := []string{"main", "main/orders/data", "main/orders/table.json", "@tag", "@snapshot", "@log.jsonl", "@snapshot/2/main/orders/data"}

	cases := []struct{ mutation, changes string }{
		{rig.AppendText("orders", "id\n4\n"), "main main/orders/data main/orders/table.json @snapshot @log.jsonl"},
		{`{"create": {"table": "other", "columns": "x INT"}}`, "main main/orders/table.json @snapshot @log.jsonl"},
		{`{"expire": {"keep_last": 1}}`, "@snapshot @log.jsonl"},
	}
	for _, c := range cases {
		before := map[string]string{}
		for _, name := range paths {
			before[name] = r.versionOf(name)
		}
		lake.Apply(c.mutation)

		var changed []string
		for _, name := range paths {
			if r.versionOf(name) != before[name] {
				changed = append(changed, name)
			}
		}
		assert.Equal(t, c.mutation, strings.Join(changed, " "), c.changes)
	}
}
