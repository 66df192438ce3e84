package arrowmeta

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
)

var (
	errNoFooter = errors.New("it lacks the footer that ends an Arrow file")
	errFooter   = errors.New("its footer is damaged, or does not agree with what lies before it")
)

// wholeFile is the file format: a stream, and then a footer with the schema and the place of each other message.
// It cannot be read as a stream, since Polars leaves out the first length, and may put dictionaries last.
type wholeFile struct {
	// stream is all that lies before the footer.
	stream []byte
	// schema and blocks are the messages that are still to come.
	schema []byte
	blocks []block
	// dictionaries has the ids of those so far.
	dictionaries map[int64]bool
}

// block is where a message lies, and the kind that it should be.
type block struct {
	start, end int64
	kind       byte
}

func openFile(data []byte) (file *wholeFile, err error) {
	defer recoverAs(&err, errFooter)

	const tailSize = lengthSize + len(fileTail)
	if len(data) < len(fileHead)+tailSize || !bytes.HasSuffix(data, []byte(fileTail)) {
		return nil, errNoFooter
	}
	end := len(data) - tailSize
	size := int(binary.LittleEndian.Uint32(data[end:]))
	if size > maxMetadata {
		return nil, errFooter
	}
	footer := root(slices.Clip(data[end-size : end]))

	file = &wholeFile{
		stream:       slices.Clip(data[:end-size]),
		schema:       schemaMessageOf(footer),
		blocks:       slices.Concat(blocksOf(footer, footerDictionaries, kindDictionary), blocksOf(footer, footerBatches, kindBatch)),
		dictionaries: map[int64]bool{},
	}
	if !file.listsEachMessageOnce() {
		return nil, errFooter
	}
	return file, nil
}

// schemaMessageOf makes the metadata of a message that holds a footer's bytes, and points at the schema in them.
func schemaMessageOf(footer table) []byte {
	builder := flatbuffers.NewBuilder(len(footer.Bytes))
	builder.Prep(flatbuffers.SizeInt64, len(footer.Bytes))
	vector := builder.CreateByteVector(footer.Bytes)
	schema := vector - lengthSize - footer.child(footerSchema).Pos // a builder counts from the end

	builder.StartObject(messageHeader + 1)
	builder.PrependInt16Slot(messageVersion, footer.GetInt16Slot(slot(footerVersion), 0), 0)
	builder.PrependByteSlot(messageKind, kindSchema, 0)
	builder.PrependUOffsetTSlot(messageHeader, schema, 0)
	builder.Finish(builder.EndObject())
	return builder.FinishedBytes()
}

func blocksOf(footer table, n int, kind byte) (blocks []block) {
	const blockSize, metadataSizeAt, bodySizeAt = 24, 8, 16
	for i := range footer.length(n) {
		at := footer.element(n, i, blockSize)
		start := footer.GetInt64(at)
		size := int64(footer.GetInt32(at+metadataSizeAt)) + footer.GetInt64(at+bodySizeAt)
		blocks = append(blocks, block{start: start, end: start + size, kind: kind})
	}
	return blocks
}

// listsEachMessageOnce keeps a damaged footer from giving fewer rows, or some twice.
func (f *wholeFile) listsEachMessageOnce() bool {
	inOrder := slices.Clone(f.blocks)
	slices.SortFunc(inOrder, func(a, b block) int { return cmp.Compare(a.start, b.start) })

	var end int64
	for _, b := range inOrder {
		isInPlace := end <= b.start && b.start < b.end && b.end <= int64(len(f.stream))
		if !isInPlace || holdsValues(f.stream[end:b.start]) {
			return false
		}
		end = b.end
	}
	return !holdsValues(f.stream[end:])
}

// holdsValues reports whether a batch or a dictionary lies anywhere in some bytes.
func holdsValues(gap []byte) bool {
	for at := range gap {
		if startsWithContinuation(gap[at:]) && startsWithValues(gap[at:]) {
			return true
		}
	}
	return false
}

func startsWithValues(data []byte) bool {
	defer func() { _ = recover() }() // what cannot be read is no message

	message, _, err := cutMessage(data)
	if err != nil {
		return false
	}
	return message.kind() == kindBatch || message.kind() == kindDictionary
}

func (f *wholeFile) next() (message Message, err error) {
	defer recoverAs(&err, errMetadata)

	if f.schema != nil {
		message.Metadata = f.schema
		f.schema = nil
		return message, nil
	}
	if len(f.blocks) == 0 {
		return Message{}, io.EOF
	}

	b := f.blocks[0]
	f.blocks = f.blocks[1:]
	message, rest, err := cutMessage(f.stream[b.start:b.end])
	if err != nil || len(rest) > 0 || message.kind() != b.kind {
		return Message{}, errFooter
	}
	if b.kind == kindDictionary {
		return message, f.noteDictionary(root(message.Metadata).child(messageHeader))
	}
	return message, nil
}

// noteDictionary refuses one that replaces another, since a file does not say which batches each is for.
func (f *wholeFile) noteDictionary(dictionary table) error {
	id := dictionary.GetInt64Slot(slot(dictionaryID), 0)
	if f.dictionaries[id] && !dictionary.GetBoolSlot(slot(dictionaryIsDelta), false) {
		return errors.New("it replaces a dictionary, which only a stream may do")
	}
	f.dictionaries[id] = true
	return nil
}
