package rows

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// ErrEmpty is the error for a file with nothing in it, compressed or not.
var ErrEmpty = fault.Invalid.Errorf("it is empty; the export that made it may have failed")

// errOtherEncoding is the flaw of a text that was taken for UTF-8 on a guess, and shows no sign of it.
var errOtherEncoding = errors.New("it is not UTF-8")

var foreignFormats = map[string]string{
	"PK\x03\x04":       "a ZIP archive or an Excel workbook; unpack it, or save the sheet as CSV",
	"\xd0\xcf\x11\xe0": "an old Excel workbook; save the sheet as CSV",
	"PAR1":             "compressed Parquet; uncompress it",
	"ORC":              "an ORC file; convert it to Parquet",
	"Obj\x01":          "an Avro file; convert it to Parquet",
	"ARROW1":           "compressed Arrow; uncompress it",
	"\xff\xff\xff\xff": "compressed Arrow; uncompress it",
	"\xfd7zXZ":         "compressed with xz; uncompress it",
	"BZh91AY":          "compressed with bzip2; uncompress it",
	"%PDF-":            "a PDF",
	"\xff\xfe\x00\x00": "UTF-32; save it as UTF-8",
}

// checkHead refuses a file that is empty, or that starts as one of another format does.
func checkHead(head []byte) error {
	if len(head) == 0 {
		return ErrEmpty
	}

	for magic, what := range foreignFormats {
		couldBeAWord := len(magic) <= 3 && utf8.Valid(head)
		if bytes.HasPrefix(head, []byte(magic)) && !couldBeAWord {
			return fault.Invalid.Errorf("it is not Parquet, CSV or JSON, but %s", what)
		}
	}
	return nil
}

// check refuses binary data, and bytes that mean nothing in the text's encoding. It reads the file only if readChecked has not.
func (t *textFile) check() error {
	if t.isChecked {
		return t.flaw
	}
	return t.readChecked(func(*bufio.Reader) error { return nil })
}

// readChecked is read for a use that goes through the whole text, so that the check needs no pass of its own.
// A flaw in the text comes before use's error.
func (t *textFile) readChecked(use func(*bufio.Reader) error) error {
	if t.flaw != nil {
		return t.flaw
	}
	if t.isChecked {
		return t.read(use)
	}

	var useErr error
	t.isChecked = true
	t.flaw = t.read(func(text *bufio.Reader) error {
		check := &textCheck{file: t, text: text}
		useErr = use(bufio.NewReaderSize(check, readBuffer))
		return check.finish()
	})
	if t.flaw != nil {
		return t.flaw
	}
	return useErr
}

// textCheck passes a text on, and takes note of its characters.
type textCheck struct {
	file    *textFile
	text    io.Reader
	readErr error
	// cut is the start of a character whose other bytes have not been read yet.
	cut []byte

	size, lineEndings, controls int
	// badLine is the first with bytes that mean nothing, or zero.
	badLine int
	// hasMultibyte is set by any sound character outside ASCII.
	hasMultibyte bool
}

// Read ends early once the text has bad bytes, since whatever is made of it will be thrown away.
func (c *textCheck) Read(p []byte) (int, error) {
	if c.badLine > 0 {
		return 0, io.EOF
	}

	n, err := c.text.Read(p)
	if ignoreEOF(err) != nil {
		c.readErr = err
	}
	_, _ = c.Write(p[:n]) // it cannot fail
	return n, err
}

// Write takes note of the next part of the text.
func (c *textCheck) Write(part []byte) (int, error) {
	c.size += len(part)
	text := part
	if len(c.cut) > 0 {
		text = slices.Concat(c.cut, part)
	}

	for len(text) > 0 {
		if isPrintableASCII := ' ' <= text[0] && text[0] < utf8.RuneSelf; isPrintableASCII {
			text = text[1:]
			continue
		}
		if !utf8.FullRune(text) {
			break
		}
		r, width := utf8.DecodeRune(text)
		c.observe(r, width)
		text = text[width:]
	}

	c.cut = append(c.cut[:0], text...)
	return len(part), nil
}

func (c *textCheck) observe(r rune, width int) {
	if width > 1 {
		c.hasMultibyte = true
	}

	switch {
	case r == '\n':
		c.lineEndings++
	case isControl(r):
		c.controls++
	case r == utf8.RuneError && c.badLine == 0:
		isWrittenSo := width > 1 && canWriteReplacement(c.file.encodingName)
		if !isWrittenSo {
			c.badLine = c.lineEndings + 1
		}
	}
}

// finish reads what is left of the text, and returns what is wrong with it.
func (c *textCheck) finish() error {
	if c.readErr != nil {
		return c.readErr
	}
	_, err := io.Copy(c, c.text)
	if err != nil {
		return err
	}
	if len(c.cut) > 0 {
		c.observe(utf8.RuneError, 1)
	}

	// One sound character is enough to keep a stray byte from having a whole file of UTF-8 taken for something else.
	mayBeOtherEncoding := c.file.isGuess && c.file.encodingName == utf8Name && !c.hasMultibyte
	switch {
	case c.size == 0:
		return ErrEmpty
	case c.badLine > 0 && mayBeOtherEncoding:
		return errOtherEncoding
	case c.controls > c.size/16+2:
		return fault.Invalid.Errorf("it is not Parquet, CSV or JSON: it holds binary data")
	case c.badLine > 0:
		return fault.Invalid.Errorf("line %d has bytes that are not %s; mend them, or name the file's encoding with ‹encoding›",
			c.badLine, c.file.encodingName)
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
