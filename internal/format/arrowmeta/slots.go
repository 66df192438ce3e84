package arrowmeta

// A FlatBuffer keeps each member of a table in a numbered slot. These numbers are from Arrow's Message.fbs,
// File.fbs and Schema.fbs. arrow-go has them too, but in an internal package.
const (
	messageVersion    = 0
	messageKind       = 1
	messageHeader     = 2
	messageBodyLength = 3
	messageMetadata   = 4

	footerVersion      = 0
	footerSchema       = 1
	footerDictionaries = 2
	footerBatches      = 3

	schemaFields   = 1
	schemaMetadata = 2

	fieldName       = 0
	fieldTypeKind   = 2
	fieldType       = 3
	fieldDictionary = 4
	fieldChildren   = 5
	fieldMetadata   = 6

	pairKey   = 0
	pairValue = 1

	// A field's dictionary has an id and may be ordered. A dictionary's message has the same id, and data.
	dictionaryID      = 0
	dictionaryData    = 1
	dictionaryOrdered = 2
	dictionaryIsDelta = 2

	batchBuffers        = 2
	batchCompression    = 3
	batchVariadicCounts = 4

	compressionCodec = 0

	// Which of these a type has depends on its kind.
	typeUnit        = 0
	typeZone        = 1
	typeDecimalBits = 2
	typeIDs         = 1
	typeIntBits     = 0
	typeIntSigned   = 1
	typeByteWidth   = 0
)

// The kinds of message.
const (
	kindSchema     = 1
	kindDictionary = 2
	kindBatch      = 3
)

// The kinds of type.
const (
	typeInt         = 2
	typeFloat       = 3
	typeBinary      = 4
	typeText        = 5
	typeBool        = 6
	typeDecimal     = 7
	typeDate        = 8
	typeTime        = 9
	typeTimestamp   = 10
	typeList        = 12
	typeStruct      = 13
	typeUnion       = 14
	typeFixedBinary = 15
	typeMap         = 17
	typeDuration    = 18
	typeLargeBinary = 19
	typeLargeText   = 20
	typeLargeList   = 21
	typeBinaryView  = 23
	typeTextView    = 24
)

// The first two units. Dates count days where other types count seconds.
const (
	inDays         = 0
	inSeconds      = 0
	inMilliseconds = 1
)
