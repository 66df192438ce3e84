package arrowmeta

// IsPlain reports whether a schema message has only types that follow from their Parquet types, so that
// a reader sees the same columns with it as without it. A damaged message is not plain.
func IsPlain(message []byte) (plain bool) {
	defer func() {
		if recover() != nil {
			plain = false
		}
	}()

	return schemaOf(message).all(schemaFields, isPlainField)
}

func isPlainField(field table) bool {
	hasOnlyItsID := field.all(fieldMetadata, isFieldID)
	if !hasOnlyItsID || field.has(fieldDictionary) || !hasPlainType(field) {
		return false
	}
	return field.all(fieldChildren, isPlainField)
}

func isFieldID(pair table) bool { return pair.text(pairKey) == "PARQUET:field_id" }

func hasPlainType(field table) bool {
	details := field.child(fieldType)
	switch field.kind(fieldTypeKind) {
	case typeFloat, typeBinary, typeText, typeBool, typeList, typeStruct, typeMap, typeLargeBinary, typeLargeText, typeLargeList:
		return true
	case typeInt:
		return details.GetInt32Slot(slot(typeIntBits), 0) <= 64
	case typeDecimal:
		return details.GetInt32Slot(slot(typeDecimalBits), 128) == 128
	case typeDate:
		return details.unit(inMilliseconds) == inDays
	case typeTime:
		return details.unit(inMilliseconds) != inSeconds
	case typeTimestamp:
		zone := details.text(typeZone)
		hasPlainZone := zone == "" || zone == "UTC"
		return hasPlainZone && details.unit(inSeconds) != inSeconds
	}
	return false
}
