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
	text := bufio.NewReaderSize(feed, readBuffer)
	var long []byte
	for first := true; ; first = false {
		line, err := text.ReadSlice('\n')
		size := len(line)
		if errors.Is(err, bufio.ErrBufferFull) {
			for long = append(long[:0], line...); errors.Is(err, bufio.ErrBufferFull); size += len(line) {
				if line, err = text.ReadSlice('\n'); size <= MaxLine {
					long = append(long, line...)
				}
			}
			line = long
		}
		if ignoreEOF(err) != nil || size == 0 {
			return ignoreEOF(err)
		}
		content := bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
		tooLong := len(content) > MaxLine || size > len(line)
		if tooLong {
			content = content[:excerpt]
		}
		if first {
			content = bytes.TrimPrefix(content, []byte(byteOrderMark))
		}
		if visitErr := visit(content, tooLong, err == nil); visitErr != nil || err != nil {
			return visitErr
		}
	}
}
