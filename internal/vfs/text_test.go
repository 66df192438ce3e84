package vfs_test

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/internal/vfs/vfstest"
)

// forgetful is a tree that remembers only the page that was rendered last.
func forgetful() *vfs.Tree {
	options := vfstest.Options()
	options.Memory = 0
	return vfs.New(nil, options)
}

func render(t *testing.T, tree *vfs.Tree, text *vfs.Text, base vfs.Base) *vfs.Rendered {
	t.Helper()
	rendered, err := tree.Render(t.Context(), text, base)
	if err != nil {
		t.Fatal(err)
	}
	return rendered
}

func read(t *testing.T, rendered *vfs.Rendered, offset, length int) string {
	t.Helper()
	pieces, err := rendered.Read(t.Context(), int64(offset), int64(length))
	if err != nil {
		t.Fatal(err)
	}
	return string(bytes.Join(pieces, nil))
}

// counted counts the pages that a text renders.
func counted(text *vfs.Text) *int {
	count := new(0)
	page := text.Page
	text.Page = func(ctx context.Context, base vfs.Base, number int) ([]byte, bool, error) {
		*count++
		return page(ctx, base, number)
	}
	return count
}

func TestEveryRangeOfATextIsRightHoweverItIsPaged(t *testing.T) {
	pagings := [][]string{
		{""},
		{"abcdef"},
		{"abc", "def"},
		{"a", "b", "cdef"},
		{"", "abc", "", "", "def", ""},
	}
	for _, tree := range []*vfs.Tree{vfstest.New(nil), forgetful()} {
		for _, pages := range pagings {
			whole := strings.Join(pages, "")
			rendered := render(t, tree, vfstest.Text(pages...), "")
			if rendered.Size() != int64(len(whole)) {
				t.Errorf("%q has the size %d", pages, rendered.Size())
			}

			for offset := range len(whole) + 3 {
				for length := range len(whole) + 3 {
					want := whole[min(offset, len(whole)):min(offset+length, len(whole))]
					if got := read(t, rendered, offset, length); got != want {
						t.Errorf("%d bytes at %d of %q are %q, want %q", length, offset, pages, got, want)
					}
				}
			}
		}
	}
}

func TestWhichPagesAreRenderedAgain(t *testing.T) {
	cases := []struct {
		name  string
		tree  *vfs.Tree
		pages []string
		want  int
	}{
		{name: "none while there is room", tree: vfstest.New(nil), pages: []string{"ab", "cd", "ef"}, want: 0},
		{name: "only those that are read", tree: forgetful(), pages: []string{"ab", "cd", "ef"}, want: 2},
		{name: "never a short text", tree: forgetful(), pages: []string{strings.Repeat("x", 512)}, want: 0},
		{name: "a longer text of one page", tree: forgetful(), pages: []string{strings.Repeat("x", 513)}, want: 1},
	}
	for _, c := range cases {
		text := vfstest.Text(c.pages...)
		count := counted(text)
		rendered := render(t, c.tree, text, "")
		render(t, c.tree, vfstest.Text("another", "text"), "")

		*count = 0
		read(t, rendered, 1, 3)
		if *count != c.want {
			t.Errorf("%s: %d pages were rendered again, want %d", c.name, *count, c.want)
		}
	}
}

func TestAPageThatComesOutAtAnotherLengthIsStale(t *testing.T) {
	tree := forgetful()
	pages := []string{"abc", "def"}
	rendered := render(t, tree, vfstest.Text(pages...), "")

	pages[0] = "ab"
	_, err := rendered.Read(t.Context(), 0, 6)
	if !errors.Is(err, vfs.ErrChanged) || tree.Classify(err) != vfs.Stale {
		t.Errorf("the read gave %v", err)
	}
}

func TestAPageThatFailsFailsTheTextAndIsTriedAgain(t *testing.T) {
	tree := forgetful()
	outage := errors.New("the store is down")
	failing := 1
	text := &vfs.Text{Page: func(_ context.Context, _ vfs.Base, page int) ([]byte, bool, error) {
		if page == failing {
			return nil, false, outage
		}
		return []byte("ab"), page < 2, nil
	}}
	if _, err := tree.Render(t.Context(), text, ""); !errors.Is(err, outage) {
		t.Fatalf("a text whose second page fails was rendered with %v", err)
	}

	failing = -1
	rendered := render(t, tree, text, "")
	failing = 1
	if pieces, err := rendered.Read(t.Context(), 0, 6); !errors.Is(err, outage) || pieces != nil {
		t.Errorf("a read across the page gave %q, %v", pieces, err)
	}

	failing = -1
	if got := read(t, rendered, 0, 6); got != "ababab" {
		t.Errorf("after the outage, the text is %q", got)
	}
}

func TestTwoFrontsOfOneTreeEachSeeTheirOwnBase(t *testing.T) {
	text := &vfs.Text{Page: func(_ context.Context, base vfs.Base, page int) ([]byte, bool, error) {
		return []byte(base.Locate("f") + "\n"), page == 0, nil
	}}
	for _, tree := range []*vfs.Tree{vfstest.New(nil), forgetful()} {
		mounted := render(t, tree, text, "/mnt")
		served := render(t, tree, text, "s3://lake")
		if got := read(t, mounted, 0, 100); got != "/mnt/f\n/mnt/f\n" {
			t.Errorf("the mount has %q", got)
		}
		if got := read(t, served, 0, 100); got != "s3://lake/f\ns3://lake/f\n" {
			t.Errorf("the server has %q", got)
		}
	}
}

func TestLocate(t *testing.T) {
	const path = "@snapshot/a-1,b-2/main/50%25 off/data"
	cases := map[vfs.Base]string{
		"":           "@snapshot/a-1,b-2/main/50%25 off/data",
		"/":          "/@snapshot/a-1,b-2/main/50%25 off/data",
		"/my mnt":    "/my mnt/@snapshot/a-1,b-2/main/50%25 off/data",
		"s3://lake/": "s3://lake/@snapshot/a-1,b-2/main/50%25 off/data",
	}
	for base, want := range cases {
		if got := base.Locate(path); got != want {
			t.Errorf("under %q: got %s, want %s", base, got, want)
		}
	}
}
