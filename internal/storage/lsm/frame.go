package lsm

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"
)

// A root starts in FirstFormat, and stays there until a commit needs a later one. docs/format.md says which do.
const (
	FirstFormat  = 1
	LatestFormat = 2
)

// ErrDamaged means that an object of the catalog is missing or does not hold what was written.
var ErrDamaged = errors.New("the catalog is damaged")

// VersionError means that an object was written in a format that this build does not know.
type VersionError struct{ Version int }

func (e VersionError) Error() string {
	return fmt.Sprintf("it is in storage format %d, and this rlfs knows formats up to %d; use the release that wrote it, or a later one",
		e.Version, LatestFormat)
}

// A frame is "RLFS", a kind, the format version (16 bits), a zstd payload, and the CRC-32C of all that.
// Log entries, manifests, SST blocks and SST indexes are each one frame.
const (
	frameMagic  = "RLFS"
	frameHeader = len(frameMagic) + 3
	// maxFrame bounds a payload, and so what a damaged object can make a reader allocate.
	maxFrame = 64 << 20
)

type frameKind byte

const (
	frameEntry    frameKind = 'L'
	frameManifest frameKind = 'M'
	frameBlock    frameKind = 'B'
	frameIndex    frameKind = 'I'
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// These fail only for bad options.
var (
	compressor, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<17))
	decompressor, _ = zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxFrame), zstd.WithDecoderConcurrency(0))
)

// The codecs make their channels on first use, which must not be inside a test's fake-time bubble.
func init() {
	frame := appendFrame(nil, frameBlock, []byte{0})
	_, _ = openFrame(frameBlock, frame)
}

// appendFrame is for the parts of an SST, which are the same in every format.
func appendFrame(out []byte, kind frameKind, payload []byte) []byte {
	return appendFrameIn(FirstFormat, out, kind, payload)
}

func appendFrameIn(format uint32, out []byte, kind frameKind, payload []byte) []byte {
	start := len(out)
	out = append(out, frameMagic...)
	out = append(out, byte(kind))
	out = binary.BigEndian.AppendUint16(out, uint16(format))
	out = compressor.EncodeAll(payload, out)
	return binary.BigEndian.AppendUint32(out, crc32.Checksum(out[start:], castagnoli))
}

// openFrame checks a frame, and returns its payload.
func openFrame(kind frameKind, frame []byte) ([]byte, error) {
	end := len(frame) - crc32.Size
	if end < frameHeader || string(frame[:len(frameMagic)]) != frameMagic {
		return nil, damaged("it does not start as an rlfs object does")
	}

	version := int(binary.BigEndian.Uint16(frame[frameHeader-2:]))
	intact := crc32.Checksum(frame[:end], castagnoli) == binary.BigEndian.Uint32(frame[end:])
	isKnown := FirstFormat <= version && version <= LatestFormat
	switch {
	case !intact && !isKnown: // a later format may have another checksum
		return nil, damaged("it fails its checksum, unless %v", VersionError{Version: version})
	case !intact:
		return nil, damaged("it fails its checksum")
	case !isKnown:
		return nil, VersionError{Version: version}
	case frameKind(frame[len(frameMagic)]) != kind:
		return nil, damaged("it is another kind of object")
	}

	payload, err := decompressor.DecodeAll(frame[frameHeader:end], nil)
	if err != nil {
		return nil, damaged("%v", err)
	}
	return payload, nil
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// damagedAt is damaged, with the object's name in front.
func damagedAt(object fmt.Stringer, format string, args ...any) error {
	return fmt.Errorf("%s: %w", object, damaged(format, args...))
}

// formatted is a log entry or a manifest.
type formatted interface {
	proto.Message
	GetFormat() uint32
}

func marshalFrame(kind frameKind, message formatted) ([]byte, error) {
	payload, err := proto.Marshal(message)
	if err != nil {
		return nil, err
	}
	return appendFrameIn(max(message.GetFormat(), FirstFormat), nil, kind, payload), nil
}

func unmarshalFrame(kind frameKind, frame []byte, message proto.Message) error {
	payload, err := openFrame(kind, frame)
	if err != nil {
		return err
	}
	if err := proto.Unmarshal(payload, message); err != nil {
		return damaged("%v", err)
	}
	return nil
}
