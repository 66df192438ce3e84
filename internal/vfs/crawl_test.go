package vfs_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/internal/vfs/vfstest"
	"github.com/rlfs/rlfs/test/assert"
)

func crawled(ctx context.Context, tree *vfs.Tree, c vfs.Crawl) (keys []string, err error) {
	c.Visit = func(item vfs.Item) error {
		keys = append(keys, item.Key)
		return nil
	}
	err = tree.Crawl(ctx, c)
	return keys, err
}

// drawNodes has names that sort on both sides of a slash. It adds the key of each file and directory to keys.
func drawNodes(t *rapid.T, parent string, keys map[string]bool) vfstest.Nodes {
	nodes := vfstest.Nodes{}
	for _, name := range rapid.SliceOfNDistinct(rapid.StringMatching(`a[-.0a]{0,2}`), 0, 4, rapid.ID).Draw(t, "names") {
		if strings.Count(parent, "/") < 2 && rapid.Bool().Draw(t, "is a directory") {
			keys[parent+name+"/"] = true
			nodes[name] = vfstest.Dir(drawNodes(t, parent+name+"/", keys))
			continue
		}
		keys[parent+name] = true
		nodes[name] = vfstest.Text("")
	}
	return nodes
}

func TestACrawlGivesTheKeysThatABucketWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := map[string]bool{}
		tree := vfstest.New(drawNodes(t, "", keys))
		all := slices.Sorted(maps.Keys(keys))
		drawStart := func(label string) string {
			key := rapid.SampledFrom(append(all, "a/a0", "b")).Draw(t, label)
			return key[:rapid.IntRange(0, len(key)).Draw(t, "length")]
		}
		c := vfs.Crawl{Prefix: drawStart("prefix"), After: drawStart("after"), Shallow: rapid.Bool().Draw(t, "shallow")}

		want := slices.DeleteFunc(slices.Clone(all), func(key string) bool {
			rest, hasPrefix := strings.CutPrefix(key, c.Prefix)
			isGiven := !strings.HasSuffix(key, "/")
			if c.Shallow {
				isGiven = (isGiven || rest != "") && !strings.Contains(strings.TrimSuffix(rest, "/"), "/")
			}
			return !hasPrefix || key <= c.After || !isGiven
		})
		got, err := crawled(context.Background(), tree, c)
		if err != nil && tree.Classify(err) != vfs.Missing || !slices.Equal(got, want) {
			t.Fatalf("%+v gave %q and %v, want %q", c, got, err, want)
		}
	})
}

func TestACrawlEntersAnotherViewOnlyIfItIsNamed(t *testing.T) {
	rows := vfstest.Dir(vfstest.Nodes{"file": vfstest.Text("")})
	top := vfstest.Dir(vfstest.Nodes{"@head": vfstest.Link("@old/1"), "@old": vfstest.Dir(vfstest.Nodes{"1": rows}), "@text": vfstest.Text(""), "t": rows})
	hidden := vfstest.Dir(vfstest.Nodes{"@unlisted": rows})
	hidden.Open = vfstest.Dir(nil).Open
	tree := vfstest.New(vfstest.Nodes{"lake": top, "hidden": hidden})

	for prefix, want := range map[string]string{
		"":                 "lake/@text lake/t/file",
		"lake/@":           "lake/@text",
		"lake/@head":       "lake/@head/file",
		"lake/@old/":       "lake/@old/1/file",
		"hidden/@unlisted": "hidden/@unlisted/file",
		"hidden/@un":       "",
	} {
		assert.Equal(t, prefix, strings.Join(assert.Must(crawled(t.Context(), tree, vfs.Crawl{Prefix: prefix})), " "), want)
	}
	shallow := assert.Must(crawled(t.Context(), tree, vfs.Crawl{Prefix: "lake/", Shallow: true}))
	assert.Equal(t, "a shallow crawl", strings.Join(shallow, " "), "lake/@head/ lake/@old/ lake/@text lake/t/")
}

func TestPinsKeepALinkWhereItWas(t *testing.T) {
	links := vfstest.Nodes{"head": vfstest.Link("1"), "1": vfstest.Dir(vfstest.Nodes{"a": vfstest.Text("")}), "2": vfstest.Dir(nil)}
	tree := vfstest.New(links)
	first := vfs.WithPins(t.Context(), nil)
	assert.Must(tree.Resolve(first, "head"))

	links["head"] = vfstest.Link("2")

	elsewhere := vfs.WithPins(t.Context(), vfs.PinsIn(first).Notes())
	assert.Equal(t, "with the notes", assert.Must(tree.Resolve(elsewhere, "head")).Path, "1")
	assert.Equal(t, "without", assert.Must(tree.Resolve(t.Context(), "head")).Path, "2")
}

func TestAnEntryThatGoesDuringACrawlIsNoAbsence(t *testing.T) {
	tree := vfstest.New(vfstest.Nodes{"dir": vfstest.FailingDir(vfstest.ErrMissing)})

	assert.Equal(t, "under the prefix", tree.Classify(assert.ErrOf(crawled(t.Context(), tree, vfs.Crawl{}))), vfs.Stale)
	assert.Equal(t, "the prefix itself", tree.Classify(assert.ErrOf(crawled(t.Context(), tree, vfs.Crawl{Prefix: "dir/"}))), vfs.Missing)
	assert.Equal(t, "a way out", tree.Classify(assert.ErrOf(crawled(t.Context(), tree, vfs.Crawl{Prefix: "../"}))), vfs.Missing)
}

func TestMadeUpPinsCannotLeadACrawlRoundInACircle(t *testing.T) {
	tree := vfstest.New(vfstest.Nodes{"tags": vfstest.Dir(vfstest.Nodes{"x": vfstest.Link("../t")}), "t": vfstest.Dir(nil)})

	for _, target := range []string{".", ".."} {
		madeUp := vfs.WithPins(t.Context(), map[string]string{"tags/x": target})
		assert.Fails(t, assert.ErrOf(crawled(madeUp, tree, vfs.Crawl{Prefix: "tags/"})), "too many levels")
	}
}
