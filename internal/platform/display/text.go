// Package display lays out users' text for a terminal, so that it lines up and cannot drive the terminal.
package display

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/rivo/uniseg"
)

// isUnsafe holds for what moves the cursor, ends a line, or turns the direction of those that follow.
func isUnsafe(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Lines spells out every control character but the newline.
func Lines(text string) string { return spellOut(text, '\n') }

// Line spells out every control character.
func Line(text string) string { return spellOut(text, ' ') }

func spellOut(text string, except rune) string {
	var out strings.Builder
	for _, r := range text {
		if isUnsafe(r) && r != except {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Value spells a value, which is nil for NULL, so that no two look the same. One that could be mistaken is quoted as in Go.
func Value(value *string) string {
	const null = "NULL"
	if value == nil {
		return null
	}

	text := *value
	isPlain := text != "" && text != null && text[0] != '"' && strings.TrimSpace(text) == text
	if isPlain && !strings.ContainsFunc(text, isUnsafe) {
		return text
	}
	return strconv.QuoteToGraphic(text)
}

// Width is how many of a terminal's columns a line takes.
func Width(line string) int {
	isASCII := !strings.ContainsFunc(line, func(r rune) bool { return r > unicode.MaxASCII })
	if isASCII { // which is many times as quick
		return len(line)
	}
	return uniseg.StringWidth(line)
}

// Clip shortens a line to a width, and then ends it with an ellipsis.
func Clip(line string, width int) string {
	if Width(line) <= width {
		return line
	}
	return fit(line, width-1) + "…"
}

// fit returns as much of a line's start as takes no more than a width. It never divides a character from its accents.
func fit(line string, width int) string {
	characters := uniseg.NewGraphemes(line)
	for characters.Next() {
		width -= characters.Width()
		if width < 0 {
			start, _ := characters.Positions()
			return line[:start]
		}
	}
	return line
}

// Wrap breaks a text into lines of a width, at spaces where it can. It gives at most so many, and clips the last.
func Wrap(text string, width, most int) (lines []string) {
	rest := Line(strings.Join(strings.Fields(text), " "))
	for Width(rest) > width && len(lines)+1 < most {
		line := fit(rest, width)
		if space := strings.LastIndexByte(rest[:len(line)+1], ' '); space > 0 {
			line = rest[:space]
		}
		lines = append(lines, line)
		rest = strings.TrimPrefix(rest[len(line):], " ")
	}

	if rest == "" {
		return lines
	}
	return append(lines, Clip(rest, width))
}

// Bytes is a size, such as "1.5 MiB".
func Bytes(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

// Counted is a count with its noun, such as "1 file" or "1,200 files".
func Counted(count int64, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return humanize.Comma(count) + " " + noun
}
