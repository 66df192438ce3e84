package arrowmeta

// spellWideIntegersAsBytes changes a schema's metadata, which countCheck has passed, so that Polars' 128-bit integers
// are 16 bytes each. arrow-go refuses them otherwise. Their batches are laid out alike, and Polars writes them to Parquet so too.
func spellWideIntegersAsBytes(metadata []byte) {
	var wide []table // all are found first, since fields may share a type
	eachField(root(metadata).child(messageHeader), schemaFields, func(field table) {
		if field.kind(fieldTypeKind) == typeInt && integerType(field.child(fieldType)) != Plain {
			wide = append(wide, field)
		}
	})

	for _, field := range wide {
		field.MutateByteSlot(slot(fieldTypeKind), typeFixedBinary)
		details := field.child(fieldType)
		details.MutateInt32Slot(slot(typeByteWidth), 16)
	}
}
