package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
)

// brokenPipe is the status that a shell shows for a program whose reader has left, as head does.
const brokenPipe = silentExit(128 + int(syscall.SIGPIPE))

// printStream runs work that prints a great deal. What it has printed comes out even if it fails. If the reader leaves,
// or the user interrupts while the reader is not reading, the work's writes fail, so that it can clean up after itself.
func printStream(ctx context.Context, work func(*bufio.Writer) error) error {
	const bufferSize = 64 << 10
	signal.Ignore(syscall.SIGPIPE)

	stdout := &interruptible{ctx: ctx, out: os.Stdout}
	out := bufio.NewWriterSize(stdout, bufferSize)
	workErr := work(out)
	flushErr := out.Flush()

	switch {
	case errors.Is(flushErr, syscall.EPIPE):
		return brokenPipe
	case workErr != nil:
		return workErr
	default:
		return flushErr
	}
}

// interruptible gives up on a write when its context ends. It must not be written to after a failure.
type interruptible struct {
	ctx context.Context
	out io.Writer
}

func (w *interruptible) Write(data []byte) (int, error) {
	done := make(chan error, 1)
	own := bytes.Clone(data) // since the write may outlast this call
	go func() {
		_, err := w.out.Write(own)
		done <- err
	}()

	select {
	case <-w.ctx.Done():
		return 0, context.Cause(w.ctx)
	case err := <-done:
		if err != nil {
			return 0, err
		}
		return len(data), nil
	}
}
