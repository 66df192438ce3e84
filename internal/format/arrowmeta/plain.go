package arrowmeta

// IsPlain reports whether a schema message has only types that follow from their Parquet types.
func IsPlain(message []byte) (plain bool) {
	defer func() { plain = recover() == nil && plain }()
	return schemaOf(message).each(schemaFields, isPlainField)
}

func isPlainField(field table) bool {
	unadorned := field.each(fieldMetadata, func(pair table) bool { return pair.text(pairKey) == "PARQUET:field_id" })
	return unadorned && field.offset(fieldDictionary) == 0 && hasPlainType(field) && field.each(fieldChildren, isPlainField)
}

func hasPlainType(field table) bool {
	const days, seconds, millis = 0, 0, 1
	switch details := field.child(fieldType); field.GetByteSlot(slot(fieldTypeKind), 0) {
	case typeInt:
		return details.GetInt32Slot(slot(typeIntBits), 0) <= 64
	case typeTime:
		return details.GetInt16Slot(slot(typeUnit), millis) != seconds
	case typeFloat, typeBinary, typeText, typeBool, typeList, typeStruct, typeMap, typeLargeBinary, typeLargeText, typeLargeList:
		return true
	case typeDecimal:
		return details.GetInt32Slot(slot(typeDecimalBits), 128) == 128
	case typeDate:
		return details.GetInt16Slot(slot(typeUnit), millis) == days
	case typeTimestamp:
		return details.GetInt16Slot(slot(typeUnit), seconds) != seconds && (details.text(typeZone) == "" || details.text(typeZone) == "UTC")
	}
	return false
}
