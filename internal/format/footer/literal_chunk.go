package footer

import "encoding/binary"

// literalChunk gathers one leaf's values.
type literalChunk struct {
	leaf                     writtenLeaf
	definitions, repetitions []byte
	plain                    []byte
	// booleans counts the bits in plain.
	booleans int
}

func (c *literalChunk) addLevels(at levels) {
	c.definitions = append(c.definitions, at.definition)
	c.repetitions = append(c.repetitions, at.repetition)
}

func (c *literalChunk) add(value any, at levels) error {
	given := int64(-1)
	switch v := value.(type) {
	case bool:
		given = typeBoolean
		c.addBit(v)
	case int32:
		given = typeInt32
		c.plain = binary.LittleEndian.AppendUint32(c.plain, uint32(v))
	case int64:
		given = typeInt64
		c.plain = binary.LittleEndian.AppendUint64(c.plain, uint64(v))
	case string:
		given = typeBytes
		c.plain = binary.LittleEndian.AppendUint32(c.plain, uint32(len(v)))
		c.plain = append(c.plain, v...)
	}

	physical, _ := storage(c.leaf.column)
	if given != physical {
		return misfit(c.leaf.column, value)
	}
	c.addLevels(at)
	return nil
}

func (c *literalChunk) addBit(isSet bool) {
	if c.booleans%8 == 0 {
		c.plain = append(c.plain, 0)
	}
	if isSet {
		c.plain[c.booleans/8] |= 1 << (c.booleans % 8)
	}
	c.booleans++
}

// encode makes one page of the chunk. The offset in its metadata counts from the chunk's start.
func (c *literalChunk) encode() (page []byte, meta object) {
	var body []byte
	if c.leaf.maxRepetition > 0 {
		body = appendRuns(body, c.repetitions)
	}
	body = appendRuns(body, c.definitions)
	body = append(body, c.plain...)

	count := int64(len(c.definitions))
	header := nested(pageData,
		i32(headerValues, count),
		i32(headerEncoding, encodingPlain),
		i32(headerDefinitionLevels, encodingRLE),
		i32(headerRepetition, encodingRLE),
	)
	w := pageWriter{codec: codecZstd}
	w.add(dataPage, header, body)

	physical, _ := storage(c.leaf.column)
	return w.pages, object{
		i32(metaType, physical),
		list(metaEncodings, wireI32, varint(encodingPlain), varint(encodingRLE)),
		list(metaPath, wireBinary, c.leaf.path...),
		i32(metaCodec, w.codec),
		i64(metaValues, count),
		i64(metaUncompressed, int64(w.uncompressed)),
		i64(metaCompressed, int64(len(w.pages))),
		i64(metaDataPage, 0),
	}
}

// appendRuns appends a page's repetition or definition levels.
func appendRuns(out, all []byte) []byte {
	var runs []byte
	for len(all) > 0 {
		length := 1
		for length < len(all) && all[length] == all[0] {
			length++
		}
		runs = appendRun(runs, int64(length), int(all[0]))
		all = all[length:]
	}
	out = binary.LittleEndian.AppendUint32(out, uint32(len(runs)))
	return append(out, runs...)
}
