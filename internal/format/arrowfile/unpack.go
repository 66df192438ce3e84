package arrowfile

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/rlfs/rlfs/internal/format/arrowmeta"
)

// unpack writes a body in which no buffer is compressed to a nameless file in a folder, and maps it.
func unpack(ctx context.Context, codec arrowmeta.Codec, buffers []arrowmeta.Packed, folder string) (*mapping, []arrowmeta.Span, error) {
	file, err := os.CreateTemp(folder, "batch")
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil {
		return nil, nil, err
	}

	spans, err := writeUnpacked(ctx, file, codec, buffers)
	if err != nil {
		return nil, nil, err
	}
	body, err := mapFile(file)
	if err != nil {
		return nil, nil, err
	}
	return body, spans, nil
}

func writeUnpacked(ctx context.Context, file io.Writer, codec arrowmeta.Codec, buffers []arrowmeta.Packed) ([]arrowmeta.Span, error) {
	decoders, err := newDecoders()
	if err != nil {
		return nil, err
	}
	defer decoders.zstd.Close()

	const alignment = 8
	out := bufio.NewWriterSize(file, 256<<10) // it keeps its first error for Flush
	var spans []arrowmeta.Span
	var end int64
	for _, buffer := range buffers {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		content, err := decoders.open(codec, buffer)
		if err != nil {
			return nil, damaged(err)
		}

		_ = binary.Write(out, binary.LittleEndian, int64(arrowmeta.NotPacked))
		if err := copyExactly(out, content, buffer.Size); err != nil {
			return nil, err
		}
		span := arrowmeta.Span{Start: end, Length: arrowmeta.PrefixSize + buffer.Size}
		padding := (alignment - span.Length%alignment) % alignment
		_, _ = out.Write(make([]byte, padding))

		spans = append(spans, span)
		end += span.Length + padding
	}
	return spans, out.Flush()
}

// copyExactly blames the input for any failure but one to write.
func copyExactly(out *bufio.Writer, content io.Reader, size int64) error {
	copied, err := io.Copy(out, io.LimitReader(content, size+1))
	if _, isOfDisk := errors.AsType[*os.PathError](err); isOfDisk {
		return err
	}
	if err != nil {
		return damaged(err)
	}
	if copied != size {
		return damaged(fmt.Errorf("a buffer does not unpack to the %d bytes that it claims", size))
	}
	return nil
}

// decoders are used for one buffer after another.
type decoders struct {
	lz4  *lz4.Reader
	zstd *zstd.Decoder
}

func newDecoders() (decoders, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxMemory))
	if err != nil {
		return decoders{}, err
	}
	return decoders{lz4: lz4.NewReader(nil), zstd: decoder}, nil
}

func (d decoders) open(codec arrowmeta.Codec, buffer arrowmeta.Packed) (io.Reader, error) {
	stored := bytes.NewReader(buffer.Data)
	switch {
	case buffer.IsPlain:
		return stored, nil
	case codec == arrowmeta.LZ4:
		d.lz4.Reset(stored)
		return d.lz4, nil
	}
	return d.zstd, d.zstd.Reset(stored)
}
