package footer

// Field ids and enum values of parquet.thrift, named after their struct.
const (
	fileVersion, fileSchema, fileRows, fileGroups, fileKeyValues = 1, 2, 3, 4, 5
	fileCreatedBy, fileColumnOrders, fileEncryption              = 6, 7, 8

	elementType, elementLength, elementRepetition, elementName, elementChildren = 1, 2, 3, 4, 5
	elementConverted, elementScale, elementPrecision, elementID, elementLogical = 6, 7, 8, 9, 10

	groupChunks, groupBytes, groupRows, groupSorting, groupOffset, groupCompressed = 1, 2, 3, 4, 5, 6

	chunkPath, chunkOffset, chunkMeta                                                  = 1, 2, 3
	chunkOffsetIndex, chunkOffsetIndexLength, chunkColumnIndex, chunkColumnIndexLength = 4, 5, 6, 7

	metaType, metaEncodings, metaPath, metaCodec, metaValues, metaUncompressed, metaCompressed = 1, 2, 3, 4, 5, 6, 7
	metaDataPage, metaIndexPage, metaDictionaryPage, metaStats, metaBloom, metaBloomLength     = 9, 10, 11, 12, 14, 15

	statsOldMax, statsOldMin, statsNulls, statsMax, statsMin, statsNaNs = 1, 2, 3, 5, 6, 9

	pairKey, pairValue = 1, 2

	pageType, pageUncompressed, pageCompressed, pageData, pageDictionary   = 1, 2, 3, 5, 7
	headerValues, headerEncoding, headerDefinitionLevels, headerRepetition = 1, 2, 3, 4
	dataPage, dictionaryPage                                               = 0, 2

	orderOfType, orderTotal = 1, 2
)

// Physical types.
const (
	typeBoolean = iota
	typeInt32
	typeInt64
	typeInt96
	typeFloat
	typeDouble
	typeBytes
	typeFixed
)

// Repetitions.
const (
	required = iota
	optional
	repeated
)

// Converted types.
const (
	convertedNone = iota - 1
	convertedUTF8
	convertedMap
	convertedMapKeyValue
	convertedList
	convertedEnum
	convertedDecimal
	convertedDate
	convertedTimeMillis
	convertedTimeMicros
	convertedTimestampMillis
	convertedTimestampMicros
	convertedUint8
	convertedUint16
	convertedUint32
	convertedUint64
	convertedInt8
	convertedInt16
	convertedInt32
	convertedInt64
	convertedJSON
	convertedBSON
	convertedInterval
)

// Members of LogicalType, and the fields of those that have any.
const (
	logicalString, logicalMap, logicalList, logicalEnum, logicalDecimal, logicalDate = 1, 2, 3, 4, 5, 6
	logicalTime, logicalTimestamp, logicalInteger, logicalNull, logicalJSON          = 7, 8, 10, 11, 12
	logicalUUID, logicalFloat16, logicalVariant, logicalGeometry, logicalGeography   = 14, 15, 16, 17, 18

	decimalScale, decimalPrecision    = 1, 2
	timeIsUTC, timeUnit               = 1, 2
	unitMillis, unitMicros, unitNanos = 1, 2, 3
	integerBits, integerSigned        = 1, 2
	geometryCRS                       = 1
)

// Encodings and codecs.
const (
	encodingPlain, encodingRLE, encodingDictionary = 0, 3, 8
	codecNone, codecLZO, codecHadoopLZ4, codecZstd = 0, 3, 5, 6
)

// The names that the format recommends for the repeated group inside a list and a map.
const (
	listEntriesName = "list"
	mapEntriesName  = "key_value"
)
