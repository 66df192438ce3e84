package rows

import (
	"bufio"
	"slices"

	"golang.org/x/net/html/charset"
)

const utf8Name = "utf-8"

// openText picks an encoding from the start of a file: by its byte order mark, or else the given one, or
// else a guess. The guess is nearly always UTF-8, and the first reading of the whole text puts it to the test.
func openText(content opener, given string) (*textFile, error) {
	var head []byte
	err := content.read(func(bytes *bufio.Reader) error {
		start, err := bytes.Peek(headSize)
		head = slices.Clone(start)
		return ignoreEOF(err)
	})
	if err != nil {
		return nil, err
	}

	err = checkHead(head)
	if err != nil {
		return nil, err
	}

	// The library is certain only of a byte order mark and of a name that it is given.
	_, marked, hasMark := charset.DetermineEncoding(head[:min(len(head), len(byteOrderMark))], "")
	if hasMark {
		return newTextFile(content, marked), nil
	}
	if given != "" {
		return newTextFile(content, given), nil
	}

	text := newTextFile(content, guessEncoding(head))
	text.isGuess = true
	return text, nil
}

func newTextFile(content opener, encodingName string) *textFile {
	found, name := charset.Lookup(encodingName)
	if name == utf8Name {
		found = nil // the decoder would replace bad bytes, and hide them from the check
	}
	return &textFile{content: content, encoding: found, encodingName: name}
}

// asWindows1252 is the second guess, which is also the web's, for a file that turns out not to be UTF-8.
func (t *textFile) asWindows1252() *textFile {
	text := newTextFile(t.content, "windows-1252")
	text.isGuess = true
	return text
}

// encodingNotices tell the user of any guess but UTF-8.
func (t *textFile) encodingNotices() notices {
	var told notices
	if t.isGuess && t.encodingName != utf8Name {
		told.add("it is not UTF-8, and was read as %s, which is a guess; if its letters come out wrong, name its encoding with ‹encoding›",
			t.encodingName)
	}
	return told
}

// guessEncoding names UTF-16 for a text in which every other byte is zero, and otherwise UTF-8. Databases on
// Windows write UTF-16 without a byte order mark, and the charset library does not look for that.
func guessEncoding(head []byte) string {
	var zeros [2]int // at even offsets, and at odd ones
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}

	most := max(zeros[0], zeros[1])
	switch {
	case most <= len(head)/4:
		return utf8Name
	case most == zeros[0]:
		return "utf-16be"
	}
	return "utf-16le"
}
