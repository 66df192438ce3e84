package arrowmeta

// ExtensionKey is the key of a field's metadata that names its extension type, in a schema that has come through
// this package. It is as long as Arrow's own key, which it replaces. arrow-go would take that one away, and
// wrap the values, for whichever types some other package of the program happens to have registered.
const ExtensionKey = "rlfs_:extension:name"

const arrowExtensionKey = "ARROW:extension:name"

// hideExtensions changes a schema's metadata, which countCheck has passed, to have ExtensionKey.
func hideExtensions(metadata []byte) {
	eachField(root(metadata).child(messageHeader), schemaFields, func(field table) {
		field.all(fieldMetadata, func(pair table) bool {
			if pair.text(pairKey) == arrowExtensionKey {
				copy(pair.ByteVector(pair.Pos+pair.offset(pairKey)), ExtensionKey)
			}
			return true
		})
	})
}

// eachField visits the fields in a slot, and all within them.
func eachField(parent table, n int, visit func(field table)) {
	parent.all(n, func(field table) bool {
		visit(field)
		eachField(field, fieldChildren, visit)
		return true
	})
}
