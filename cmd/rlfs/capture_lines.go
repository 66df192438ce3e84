package main

import (
	"bytes"
	"context"
	"errors"
	"io"
)

// longestHeldLine is how much of a line is held back until its end has been read.
const longestHeldLine = 256 << 10

// linesUntil is a feed that ends with ctx, between two lines unless one is very long.
func linesUntil(ctx context.Context, feed io.Reader) io.Reader {
	out, in := io.Pipe()
	context.AfterFunc(ctx, func() { in.Close() })
	go func() { in.CloseWithError(copyLines(in, feed)) }()
	return out
}

// copyLines writes whole lines, until a read or a write fails. At the feed's end, it returns io.EOF.
func copyLines(out io.Writer, feed io.Reader) error {
	buffer := make([]byte, longestHeldLine)
	held := 0
	for {
		n, readErr := feed.Read(buffer[held:])
		held += n

		ready := bytes.LastIndexByte(buffer[:held], '\n') + 1
		lineFillsBuffer := ready == 0 && held == len(buffer)
		if lineFillsBuffer || errors.Is(readErr, io.EOF) {
			ready = held
		}

		// A read may return lines along with its error.
		if _, err := out.Write(buffer[:ready]); err != nil {
			return err
		}
		if readErr != nil {
			return readErr
		}
		held = copy(buffer, buffer[ready:held])
	}
}
