package vfs_test

import (
	"fmt"
	"testing"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/internal/vfs/vfstest"
)

func TestWalking(t *testing.T) {
	tree := vfstest.New(vfstest.Nodes{
		"past": vfstest.Dir(vfstest.Nodes{"1": vfstest.Dir(vfstest.Nodes{"file": vfstest.Text("x")})}),
		"tags": vfstest.Dir(vfstest.Nodes{
			"one":      vfstest.Link("../past/1"),
			"again":    vfstest.Link("one"),
			"dangling": vfstest.Link("../past/2"),
		}),
		"head":     vfstest.Link("past/1"),
		"loop":     vfstest.Link("loop"),
		"above":    vfstest.Link("../x"),
		"absolute": vfstest.Link("/past"),
	})
	spell := func(found vfs.Found, err error) string {
		if err != nil {
			return fmt.Sprintf("%v: %v", tree.Classify(err), err)
		}
		return fmt.Sprintf("%T /%s", found.Node, found.Path)
	}

	cases := []struct {
		path    string
		resolve string
		// find is what Find gives, if that differs.
		find string
	}{
		{path: ".", resolve: "*vfs.Dir /"},
		{path: "", resolve: "*vfs.Dir /"},
		{path: "past/1/file", resolve: "*vfs.Text /past/1/file"},
		{path: "head", resolve: "*vfs.Dir /past/1", find: "*vfs.Link /head"},
		{path: "head/file", resolve: "*vfs.Text /past/1/file"},
		{path: "head/..", resolve: "*vfs.Dir /past"},
		{path: "tags/again", resolve: "*vfs.Dir /past/1", find: "*vfs.Link /tags/again"},
		{path: "tags/again/file", resolve: "*vfs.Text /past/1/file"},
		{path: "tags/dangling", resolve: "missing: no such name", find: "*vfs.Link /tags/dangling"},
		{path: "past/2/file", resolve: "missing: no such name"},
		{path: "head/file/more", resolve: "missing: file: not a directory"},
		{path: "loop/x", resolve: "broken: too many levels of symbolic links"},
		{path: "..", resolve: "broken: the path leads out of the tree"},
		{path: "above/x", resolve: "broken: the path leads out of the tree"},
		{path: "absolute/1", resolve: "broken: the path leads out of the tree"},
	}
	for _, c := range cases {
		if got := spell(tree.Resolve(t.Context(), c.path)); got != c.resolve {
			t.Errorf("Resolve(%q) = %s, want %s", c.path, got, c.resolve)
		}
		if c.find == "" {
			c.find = c.resolve
		}
		if got := spell(tree.Find(t.Context(), c.path)); got != c.find {
			t.Errorf("Find(%q) = %s, want %s", c.path, got, c.find)
		}
	}
}
