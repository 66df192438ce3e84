package rows

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// EachLine calls visit with each line of a feed, without its ending. Of a line that is too long it
// gets only the start. Only the last line can be other than whole, and only if the feed ended cleanly.
func EachLine(feed io.Reader, visit func(line []byte, tooLong, whole bool) error) error {
	const excerpt = 1024
	lines := lineReader{text: bufio.NewReaderSize(feed, readBuffer)}

	for isFirst := true; ; isFirst = false {
		line, err := lines.next()
		if ignoreEOF(err) != nil {
			return err
		}
		if len(line) == 0 {
			return nil
		}
		whole := err == nil

		line = bytes.TrimSuffix(line, []byte("\n"))
		line = bytes.TrimSuffix(line, []byte("\r"))
		tooLong := len(line) > MaxLine
		if tooLong {
			line = line[:excerpt]
		}
		if isFirst {
			line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		}

		err = visit(line, tooLong, whole)
		if err != nil || !whole {
			return err
		}
	}
}

// lineReader goes on after a line that is too long, which a bufio.Scanner cannot.
type lineReader struct {
	text *bufio.Reader
	// long holds a line that does not fit in the buffer.
	long []byte
}

// next returns a line with its ending, or with io.EOF if it has none. It keeps only enough of a line to show that it is over MaxLine.
func (r *lineReader) next() ([]byte, error) {
	part, err := r.text.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return part, err
	}

	r.long = append(r.long[:0], part...)
	for errors.Is(err, bufio.ErrBufferFull) {
		part, err = r.text.ReadSlice('\n')
		if len(r.long) <= MaxLine {
			r.long = append(r.long, part...)
		}
	}
	return r.long, err
}
