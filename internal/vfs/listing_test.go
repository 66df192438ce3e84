package vfs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/vfs"
)

func TestAListingStartsAtAName(t *testing.T) {
	cases := []struct {
		names string
		runs  []int
		from  string
		want  string
	}{
		{names: "", from: "", want: ""},
		{names: "9 10 b @a", from: "", want: "10 9 @a b"},
		{names: "9 10 b @a", from: "9", want: "9 @a b"},
		{names: "9 10 b @a", from: "90", want: "@a b"},
		{names: "9 10 b @a", from: "c", want: ""},
		{names: "a c e", runs: []int{3}, from: "b", want: "c e"},
		{names: "b d f a c e", runs: []int{3, 3}, from: "", want: "a b c d e f"},
		{names: "b d f a c e", runs: []int{3, 3}, from: "d", want: "d e f"},
		{names: "x y a b", runs: []int{0, 2, 0, 2, 0}, from: "b", want: "b x y"},
		{names: "x y a b", runs: []int{2, 2}, from: "c", want: "x y"},
	}
	for _, c := range cases {
		var all []vfs.Entry
		for _, name := range strings.Fields(c.names) {
			all = append(all, vfs.Entry{Name: name})
		}
		entries := vfs.EntriesOf(all)
		entries.Runs = c.runs

		var got []string
		for entry := range entries.From(c.from) {
			got = append(got, entry.Name)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q in runs of %v, from %q: got %q, want %q", c.names, c.runs, c.from, got, c.want)
		}
	}
}

func TestStartingInALongListingMakesFewEntries(t *testing.T) {
	const million = 1_000_000
	made := 0
	entries := vfs.Entries{Len: million, Runs: []int{million}, At: func(i int) vfs.Entry {
		made++
		return vfs.Entry{Name: fmt.Sprintf("%07d", i)}
	}}

	var first string
	for entry := range entries.From("0765432x") {
		first = entry.Name
		break
	}
	if first != "0765433" || made > 25 {
		t.Errorf("the first is %q, after %d entries were made", first, made)
	}
}
