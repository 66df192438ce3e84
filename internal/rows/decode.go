package rows

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/rlfs/rlfs/internal/fault"
)

const (
	byteOrderMark = "\uFEFF"
	readBuffer    = 256 << 10
)

// textFile is a file that can be read, any number of times, as UTF-8.
type textFile struct {
	path     string
	encoding encoding.Encoding // nil for UTF-8
}

// read calls use with the text, uncompressed and without a byte order mark.
func (t textFile) read(use func(*bufio.Reader) error) error {
	file, err := os.Open(t.path)
	if err != nil {
		return err
	}
	defer file.Close()
	text := bufio.NewReaderSize(file, readBuffer)
	switch head, _ := text.Peek(4); {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		unzipped, err := gzip.NewReader(text)
		if err != nil {
			return fault.Invalid.Errorf("its gzip header is damaged: %w", err)
		}
		text = bufio.NewReaderSize(compressed{unzipped}, readBuffer)
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")):
		unzipped, err := zstd.NewReader(text, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return err
		}
		defer unzipped.Close()
		text = bufio.NewReaderSize(compressed{unzipped}, readBuffer)
	}
	if t.encoding != nil {
		text = bufio.NewReaderSize(t.encoding.NewDecoder().Reader(text), readBuffer)
	}
	if head, _ := text.Peek(len(byteOrderMark)); string(head) == byteOrderMark {
		_, _ = text.Discard(len(head)) // it has just been peeked
	}
	return use(text)
}

// compressed keeps a stream that was cut short from looking like the end of the text.
type compressed struct{ io.Reader }

func (c compressed) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a reader returns io.EOF itself
		err = fault.Invalid.Errorf("its compressed stream is truncated or damaged (%s); copy it again", err.Error())
	}
	return n, err
}

var foreignFormats = map[string]string{
	"PK\x03\x04":       "a ZIP archive or an Excel workbook; unpack it, or save the sheet as CSV",
	"\xd0\xcf\x11\xe0": "an old Excel workbook; save the sheet as CSV",
	"PAR1":             "compressed Parquet; uncompress it",
	"ORC":              "an ORC file; convert it to Parquet",
	"Obj\x01":          "an Avro file; convert it to Parquet",
	"ARROW1":           "an Arrow file; convert it to Parquet",
	"%PDF-":            "a PDF",
	"\xff\xfe\x00\x00": "UTF-32; save it as UTF-8",
}

// openText works out a file's encoding, unless that is given.
func openText(path, given string) (t textFile, err error) {
	t.path = path
	if given != "" {
		if t.encoding, err = htmlindex.Get(given); t.encoding != unicode.UTF8 {
			return t, err
		}
		t.encoding = nil
	}
	var found encoding.Encoding
	err = t.read(func(text *bufio.Reader) (err error) {
		head, _ := text.Peek(512)
		for magic, what := range foreignFormats {
			if bytes.HasPrefix(head, []byte(magic)) && (len(magic) > 3 || !utf8.Valid(head)) {
				return fault.Invalid.Errorf("it is not Parquet, CSV or JSON, but %s", what)
			}
		}
		if found = utf16Of(head); found == nil {
			found, err = surveyBytes(text, given != "")
		}
		return err
	})
	t.encoding = found
	return t, err
}

func utf16Of(head []byte) encoding.Encoding {
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe")), zeros[1] > len(head)/4 && zeros[0] < len(head)/16+1:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\xfe\xff")), zeros[0] > len(head)/4 && zeros[1] < len(head)/16+1:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// surveyBytes reads a whole text. If it is not UTF-8, it is taken for Windows-1252 only if it looks the
// part: single accented letters among ASCII, where other scripts would have runs of them.
func surveyBytes(text *bufio.Reader, mustBeUTF8 bool) (encoding.Encoding, error) {
	var line, firstBad, bad, wide, paired, control, size int
	var undefined, afterBad bool
	for {
		r, width, err := text.ReadRune()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		size += width
		isBad := r == utf8.RuneError && width == 1
		switch {
		case r == '\n':
			line++
		case r < ' ' && r != '\r' && r != '\t':
			control++
		case isBad:
			_ = text.UnreadRune() // it has just been read
			b, _ := text.ReadByte()
			undefined = undefined || charmap.Windows1252.DecodeByte(b) == utf8.RuneError
			if bad++; bad == 1 {
				firstBad = line + 1
			}
			if afterBad {
				paired++
			}
		case width > 1:
			wide++
		}
		afterBad = isBad
	}
	switch {
	case size == 0:
		return nil, fault.Invalid.Errorf("it is empty; the export that made it may have failed")
	case control > size/16+2:
		return nil, fault.Invalid.Errorf("it is not Parquet, CSV or JSON: it holds binary data")
	case bad == 0:
		return nil, nil
	case mustBeUTF8 || wide > 0 || undefined || paired*3 > bad && paired > 1:
		return nil, fault.Invalid.Errorf("line %d is not UTF-8, and the file does not look like Windows-1252; name its encoding with --encoding", firstBad)
	}
	return charmap.Windows1252, nil
}
