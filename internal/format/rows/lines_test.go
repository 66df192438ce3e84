package rows

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// linesOf shows each line as its start and its length.
func linesOf(feed io.Reader) ([]string, error) {
	var lines []string
	err := EachLine(feed, func(line []byte, tooLong, whole bool) error {
		shown := fmt.Sprintf("%.3s/%d", line, len(line))
		if tooLong {
			shown += " too long"
		}
		if !whole {
			shown += " cut"
		}
		lines = append(lines, shown)
		return nil
	})
	return lines, err
}

func TestTheLinesOfAFeed(t *testing.T) {
	longest := strings.Repeat("x", MaxLine)
	for _, c := range []struct {
		about, feed string
		want        []string
	}{
		{about: "nothing"},
		{about: "endings", feed: "a\r\n\nb\n", want: []string{"a/1", "/0", "b/1"}},
		{about: "no last ending", feed: "a\nb", want: []string{"a/1", "b/1 cut"}},
		{about: "a byte order mark", feed: "\uFEFFa\n", want: []string{"a/1"}},
		{about: "at the limit", feed: longest + "\r\n", want: []string{"xxx/16777216"}},
		{about: "past it", feed: longest + "y\nb\n", want: []string{"xxx/1024 too long", "b/1"}},
	} {
		got, err := linesOf(strings.NewReader(c.feed))
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q and %v, want %q", c.about, got, err, c.want)
		}
	}
}

func TestAFeedThatBreaksGivesNoHalfLine(t *testing.T) {
	got, err := linesOf(io.MultiReader(strings.NewReader("a\nb"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	if !errors.Is(err, io.ErrUnexpectedEOF) || !slices.Equal(got, []string{"a/1"}) {
		t.Errorf("got %q and %v", got, err)
	}
}
