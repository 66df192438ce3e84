package rows

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

const (
	byteOrderMark = "\uFEFF"
	gzipMagic     = "\x1f\x8b"
	zstdMagic     = "\x28\xb5\x2f\xfd"

	readBuffer = 256 << 10
	// headSize is how much of a file's start is enough to tell what it is.
	headSize = 512
)

// opener returns a file's bytes from their start.
type opener func() (io.ReadCloser, error)

func onDisk(path string) opener {
	return func() (io.ReadCloser, error) { return os.Open(path) }
}

// textFile is a file that can be read, any number of times, as UTF-8.
type textFile struct {
	content opener
	// encoding is nil if the bytes are to be read as they are.
	encoding     encoding.Encoding
	encodingName string
	// isGuess is set if neither the user nor a byte order mark has named the encoding.
	isGuess bool

	// isChecked is set once the whole text has been read, and flaw is then what is wrong with it, if anything.
	isChecked bool
	flaw      error
}

// read calls use with the text, uncompressed and without a byte order mark.
func (t *textFile) read(use func(*bufio.Reader) error) error {
	return t.content.read(func(text *bufio.Reader) error {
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

// read calls use with the file's bytes, uncompressed.
func (open opener) read(use func(*bufio.Reader) error) error {
	file, err := open()
	if err != nil {
		return err
	}
	defer file.Close()

	content := bufio.NewReaderSize(file, readBuffer)
	head, _ := content.Peek(len(zstdMagic))
	switch {
	case bytes.HasPrefix(head, []byte(gzipMagic)):
		unzipped, err := gzip.NewReader(content)
		if err != nil {
			return fault.Invalid.Errorf("its gzip header is damaged: %w", err)
		}
		content = bufio.NewReaderSize(compressed{Reader: unzipped}, readBuffer)

	case bytes.HasPrefix(head, []byte(zstdMagic)):
		unzipped, err := zstd.NewReader(content, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return err
		}
		defer unzipped.Close()
		content = bufio.NewReaderSize(compressed{Reader: unzipped}, readBuffer)
	}
	return use(content)
}

// compressed keeps a stream that was cut short from looking like the end of the text.
type compressed struct{ io.Reader }

func (c compressed) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if ignoreEOF(err) != nil {
		return n, fault.Invalid.Errorf("its compressed stream is truncated or damaged (%s); copy it again", err.Error())
	}
	return n, err
}

func ignoreEOF(err error) error {
	if err == io.EOF { //nolint:errorlint // only the plain end of the text
		return nil
	}
	return err
}
