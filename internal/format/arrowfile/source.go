package arrowfile

import (
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rlfs/rlfs/internal/format/arrowmeta"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

const (
	// A compressed batch up to this size is unpacked in memory, and a larger one on the disk.
	unpackedInMemory = 16 << 20
	// maxUnpacked bounds the disk that a small file can claim.
	maxUnpacked = 8 << 30
	// maxMemory holds such a batch, and the dictionaries that are compressed or come in parts.
	maxMemory = 128 << 20
)

var (
	errUnpacked = fault.Invalid.Errorf("a compressed record batch unpacks to over the limit of 8 GiB, or is damaged; " +
		"write it without compression, or in smaller batches")
	errMemory = fault.Invalid.Errorf("its dictionaries unpack to over the limit of 128 MiB, or are damaged; " +
		"write it without compression, or cast its categoricals to strings")
)

// source hands arrow-go the messages of an input. It is an ipc.MessageReader.
type source struct {
	ctx      context.Context
	messages *arrowmeta.Whole
	scratch  string

	gaveSchema bool
	// unpacked is the body of the last message, if that lies in a file of its own.
	unpacked *mapping
	// stop is why there was no further message. It is io.EOF at the proper end.
	stop error
}

func (*source) Retain()  {}
func (*source) Release() {}

// Message returns the next one. The batch before it can no longer be read.
func (s *source) Message() (*ipc.Message, error) {
	s.dropUnpacked()
	message, err := s.next()
	if err != nil {
		s.stop = err
		return nil, err
	}
	return ipc.NewMessage(memory.NewBufferBytes(message.Metadata), memory.NewBufferBytes(message.Body)), nil
}

func (s *source) next() (arrowmeta.Message, error) {
	if !s.gaveSchema {
		s.gaveSchema = true
		return s.messages.PlainSchema, nil
	}

	message, err := s.messages.Next()
	if errors.Is(err, io.EOF) {
		return arrowmeta.Message{}, io.EOF
	}
	if err != nil {
		return arrowmeta.Message{}, damaged(err)
	}
	return s.unpackIfLarge(message)
}

func (s *source) unpackIfLarge(message arrowmeta.Message) (arrowmeta.Message, error) {
	codec, buffers, err := message.Packed()
	if err != nil {
		return arrowmeta.Message{}, damaged(err)
	}

	var size int64
	for _, buffer := range buffers {
		if buffer.Size > maxUnpacked-size {
			return arrowmeta.Message{}, errUnpacked
		}
		size += buffer.Size
	}
	if size <= unpackedInMemory {
		return message, nil
	}

	body, spans, err := unpack(s.ctx, codec, buffers, s.scratch)
	if err != nil {
		return arrowmeta.Message{}, err
	}
	s.unpacked = body
	return message.WithBody(body.data, spans), nil
}

func (s *source) dropUnpacked() {
	if s.unpacked != nil {
		s.unpacked.close()
		s.unpacked = nil
	}
}

// explain returns the cause of an error of arrow-go's reader.
func (s *source) explain(err error) error {
	switch {
	case s.stop != nil && !errors.Is(s.stop, io.EOF):
		return s.stop
	case errors.Is(err, errMemory):
		return errMemory
	}
	return damaged(err)
}
