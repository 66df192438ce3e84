package rows

import (
	"bufio"
	"cmp"
	"slices"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

const utf8Name = "utf-8"

// openText finds out how to read a file as text: by its byte order mark, or else in the given encoding.
// With neither, it is UTF-8 or a guess, which the user is told of.
func openText(path, given string, told *notices) (textFile, error) {
	file := textFile{path: path}
	var sample []byte
	declared := given
	err := file.readBytes(func(content *bufio.Reader) error {
		err := checkHead(content)
		if err != nil {
			return err
		}
		declared = cmp.Or(given, unmarkedUTF16(content))
		sample, err = sampleOf(content)
		return err
	})
	if err != nil {
		return file, err
	}

	if len(sample) == 0 {
		declared = cmp.Or(declared, utf8Name)
	}
	found, name, _ := charset.DetermineEncoding(sample, `text/plain; charset="`+declared+`"`)
	if name != utf8Name {
		file.encoding = found
	}

	err = checkText(file, name)
	if err != nil {
		return file, err
	}

	if name != utf8Name && given == "" && !isUTF16Mark(sample) {
		told.add("it is not UTF-8, and was read as %s, which is a guess; if its letters come out wrong, name its encoding with ‹encoding›", name)
	}
	return file, nil
}

// sampleOf returns the bytes by which the library is to tell the encoding, since they may lie past the first
// kilobyte, where it stops looking: a byte order mark, else the first letter in UTF-8, else the first byte
// that is not ASCII. So a stray byte does not have a whole file of UTF-8 taken for something else.
func sampleOf(content *bufio.Reader) ([]byte, error) {
	start, _ := content.Peek(2)
	if isUTF16Mark(start) {
		return slices.Clone(start), nil
	}

	var stray []byte
	for {
		next, err := content.Peek(utf8.UTFMax)
		if len(next) == 0 {
			return stray, ignoreEOF(err)
		}
		letter, width := utf8.DecodeRune(next)
		if width > 1 {
			return []byte(string(letter) + "\n"), nil
		}
		if letter == utf8.RuneError && stray == nil {
			stray = []byte{next[0], '\n'}
		}
		_, _ = content.Discard(1) // it has just been peeked
	}
}

func isUTF16Mark(start []byte) bool {
	return string(start) == "\xff\xfe" || string(start) == "\xfe\xff"
}

// unmarkedUTF16 names the encoding of a text in which every other byte is zero. No library looks
// for that, and databases on Windows write it.
func unmarkedUTF16(content *bufio.Reader) string {
	head, _ := content.Peek(headSize)
	var zeros [2]int
	for i, b := range head {
		zeros[i%2] += count(b == 0)
	}

	most := slices.Max(zeros[:])
	switch {
	case most <= len(head)/4:
		return ""
	case most == zeros[0]:
		return "utf-16be"
	}
	return "utf-16le"
}

// checkText reads a whole text, and refuses binary data and bytes that mean nothing in its encoding.
func checkText(file textFile, encoding string) error {
	var size, controls, badLine int
	line := 1
	err := file.read(func(text *bufio.Reader) error {
		for {
			r, width, err := text.ReadRune()
			if err != nil {
				return ignoreEOF(err)
			}

			size += width
			switch {
			case r == '\n':
				line++
			case isControl(r):
				controls++
			case r == utf8.RuneError && badLine == 0 && (width == 1 || !canWriteReplacement(encoding)):
				badLine = line
			}
		}
	})

	switch {
	case err != nil:
		return err
	case size == 0:
		return ErrEmpty
	case controls > size/16+2:
		return fault.Invalid.Errorf("it is not Parquet, CSV or JSON: it holds binary data")
	case badLine > 0:
		return fault.Invalid.Errorf("line %d has bytes that are not %s; mend them, or name the file's encoding with ‹encoding›", badLine, encoding)
	}
	return nil
}

// isControl leaves out what separates fields and lines, Hive's \x01 and ASCII's own \x1f among them.
func isControl(r rune) bool {
	return r < ' ' && r != '\r' && r != '\t' && r != '\x01' && r != '\x1f'
}

// canWriteReplacement reports whether U+FFFD may be part of a text, and not only stand for bad bytes.
func canWriteReplacement(encoding string) bool {
	return slices.Contains([]string{utf8Name, "utf-16le", "utf-16be", "gb18030"}, encoding)
}
