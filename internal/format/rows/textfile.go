package rows

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

const (
	byteOrderMark = "\uFEFF"
	readBuffer    = 256 << 10
	// headSize is how much of a file's start is enough to tell what it is.
	headSize = 512
)

// ErrEmpty is the error for a file with nothing in it, compressed or not.
var ErrEmpty = fault.Invalid.Errorf("it is empty; the export that made it may have failed")

// textFile is a file that can be read, any number of times, as UTF-8.
type textFile struct {
	path string
	// encoding is nil if the bytes are to be read as they are.
	encoding encoding.Encoding
}

// read calls use with the text, uncompressed and without a byte order mark.
func (t textFile) read(use func(*bufio.Reader) error) error {
	return t.readBytes(func(text *bufio.Reader) error {
		if t.encoding != nil {
			text = bufio.NewReaderSize(t.encoding.NewDecoder().Reader(text), readBuffer)
		}

		head, _ := text.Peek(len(byteOrderMark))
		if string(head) == byteOrderMark {
			_, _ = text.Discard(len(head)) // it has just been peeked
		}
		return use(text)
	})
}

// readBytes calls use with the file's bytes, uncompressed.
func (t textFile) readBytes(use func(*bufio.Reader) error) error {
	file, err := os.Open(t.path)
	if err != nil {
		return err
	}
	defer file.Close()

	content := bufio.NewReaderSize(file, readBuffer)
	head, _ := content.Peek(4)
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		unzipped, err := gzip.NewReader(content)
		if err != nil {
			return fault.Invalid.Errorf("its gzip header is damaged: %w", err)
		}
		content = bufio.NewReaderSize(compressed{unzipped}, readBuffer)
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")):
		unzipped, err := zstd.NewReader(content, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return err
		}
		defer unzipped.Close()
		content = bufio.NewReaderSize(compressed{unzipped}, readBuffer)
	}
	return use(content)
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
	"\xfd7zXZ":         "compressed with xz; uncompress it",
	"BZh91AY":          "compressed with bzip2; uncompress it",
	"%PDF-":            "a PDF",
	"\xff\xfe\x00\x00": "UTF-32; save it as UTF-8",
}

// checkHead refuses a file that is empty, or that starts as one of another format does.
func checkHead(content *bufio.Reader) error {
	head, err := content.Peek(headSize)
	if ignoreEOF(err) != nil {
		return err
	}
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

func ignoreEOF(err error) error {
	if err == io.EOF { //nolint:errorlint // only the plain end of the text
		return nil
	}
	return err
}

// IsEmpty reports whether the file at a path has nothing but white space in it, compressed or not.
func IsEmpty(path string) (empty bool, err error) {
	err = textFile{path: path}.read(func(text *bufio.Reader) error {
		head, err := text.Peek(headSize)
		empty = len(head) < headSize && len(bytes.TrimSpace(head)) == 0
		return ignoreEOF(err)
	})
	return empty, err
}
