package display

import (
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rlfs/rlfs/test/assert"
)

func TestControlCharactersAreSpelledOut(t *testing.T) {
	text := "a\x1b[2J\u009b\u202eb\nc"
	assert.Equal(t, "a line", Line(text), `a\x1b[2J\u009b\u202eb\nc`)
	assert.Equal(t, "lines", Lines(text), `a\x1b[2J\u009b\u202eb`+"\nc")
}

func TestOnlyAValueThatCouldBeMistakenIsQuoted(t *testing.T) {
	assert.Equal(t, "NULL", Value(nil), "NULL")
	for value, want := range map[string]string{
		`two words`: `two words`,
		`C:\new`:    `C:\new`,
		"東京":        "東京",
		"":          `""`,
		"NULL":      `"NULL"`,
		" x":        `" x"`,
		`"x"`:       `"\"x\""`,
		"a\nb\\":    `"a\nb\\"`,
	} {
		assert.Equal(t, value, Value(&value), want)
	}
}

func TestAValueCanAlwaysBeReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.String().Draw(t, "value")
		spelled := Value(&value)

		back := spelled
		if spelled[0] == '"' {
			back = assert.Must(strconv.Unquote(spelled))
		}
		if back != value || strings.ContainsFunc(spelled, isUnsafe) {
			t.Fatalf("%q is spelled %q", value, spelled)
		}
	})
}

func TestClipCountsATerminalsColumns(t *testing.T) {
	assert.Equal(t, "what fits", Clip("abcd", 4), "abcd")
	assert.Equal(t, "letters", Clip("abcde", 4), "abc…")
	assert.Equal(t, "wide characters", Clip("東京都庁", 6), "東京…")
	assert.Equal(t, "accents", Clip("e\u0301e\u0301e\u0301", 2), "e\u0301…")
}

func TestWrap(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "",
		"one two\nthree":          "one two|three",
		"abcdefghij":              "abcdefg|hij",
		"a b c d e f g h i j k l": "a b c d|e f g h|i j k l",
		strings.Repeat("ab ", 9):  "ab ab|ab ab|ab ab …",
	} {
		assert.Equal(t, text, strings.Join(Wrap(text, 7, 3), "|"), want)
	}
}

func TestAGridAligns(t *testing.T) {
	grid := Grid{Right: []bool{true}}
	lines := grid.Lines([][]string{{"id", "city", "x"}, {"100", "東京", ""}})
	assert.Equal(t, "the lines", strings.Join(lines, "|"), " id  city  x|100  東京")
	assert.Equal(t, "the rule", grid.Rule(), "---  ----  -")
	assert.Equal(t, "the width", grid.Width(), 12)
}

func TestOneLongCellDoesNotWidenEveryLine(t *testing.T) {
	lines := new(Grid).Lines([][]string{{strings.Repeat("x", 1000), "a"}, {"y", "b"}})
	assert.Equal(t, "the short line's length", len(lines[1]), widestPadding+3)
}
