package arrowmeta

import (
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// maxDepth is a table's limit on nesting in Arrow's terms, where a map takes two levels.
const maxDepth = 2*schema.MaxDepth + 1

// countCheck checks every count in a stream's metadata by which arrow-go would allocate.
//
// A view is a column of text or bytes that is spread over any number of buffers, and a batch lists that
// number for each of its views. arrow-go reads one for each view in the schema, even past the end of
// the list. So the check counts the schema's views, and holds later messages to that.
type countCheck struct {
	batchViews int
	// dictionaryViews has the views in the values of each dictionary, by its id.
	dictionaryViews map[int64]*int
}

func newCountCheck() *countCheck { return &countCheck{dictionaryViews: map[int64]*int{}} }

// check takes the metadata of the stream's next message, and returns the length of its body.
func (c *countCheck) check(metadata []byte) (bodyLength int64, err error) {
	defer func() {
		if recover() != nil {
			err = errMetadata
		}
	}()

	message := root(metadata)
	isSafe := c.checkMessage(message)
	bodyLength = message.GetInt64Slot(slot(messageBodyLength), 0)
	if !isSafe || bodyLength < 0 {
		return 0, errMetadata
	}
	return bodyLength, nil
}

func (c *countCheck) checkMessage(message table) (isSafe bool) {
	withinBudget := message.all(messageMetadata, spendOnPair)
	if !withinBudget {
		return false
	}

	header := message.child(messageHeader)
	switch message.kind(messageKind) {
	case kindSchema:
		return c.checkSchema(header)
	case kindDictionary:
		views, isKnown := c.dictionaryViews[header.GetInt64Slot(slot(dictionaryID), 0)]
		return isKnown && isSafeBatch(header.child(dictionaryData), *views)
	case kindBatch:
		return isSafeBatch(header, c.batchViews)
	}
	return true // arrow-go refuses other kinds without decoding them
}

func (c *countCheck) checkSchema(header table) (isSafe bool) {
	withinBudget := header.all(schemaMetadata, spendOnPair)
	if !withinBudget {
		return false
	}
	return header.all(schemaFields, func(field table) bool { return c.checkField(field, 0, &c.batchViews) })
}

// checkField also adds the field's views to a count: the given one, or that of its dictionary.
func (c *countCheck) checkField(field table, depth int, views *int) (isSafe bool) {
	if depth > maxDepth {
		return false
	}

	if field.has(fieldDictionary) {
		dictionary := field.child(fieldDictionary)
		views = new(int)
		c.dictionaryViews[dictionary.GetInt64Slot(slot(dictionaryID), 0)] = views
	}
	if kind := field.kind(fieldTypeKind); kind == typeBinaryView || kind == typeTextView {
		*views++
	}

	withinBudget := field.spend(fieldCost(field))
	if !withinBudget {
		return false
	}
	withinBudget = field.all(fieldMetadata, spendOnPair)
	if !withinBudget {
		return false
	}
	return field.all(fieldChildren, func(child table) bool { return c.checkField(child, depth+1, views) })
}

// fieldCost is the length of what arrow-go copies from a field, its metadata and children aside.
func fieldCost(field table) int {
	cost := len(field.text(fieldName))
	switch field.kind(fieldTypeKind) {
	case typeTimestamp:
		cost += len(field.child(fieldType).text(typeZone))
	case typeUnion:
		cost += field.child(fieldType).length(typeIDs)
	}
	return cost
}

// spendOnPair charges for a key and its value, and reports whether the walk is still within its budget.
func spendOnPair(pair table) bool {
	return pair.spend(len(pair.text(pairKey)) + len(pair.text(pairValue)))
}

// isSafeBatch reports whether a batch counts the buffers of each view, and claims no more than its metadata has room to describe.
func isSafeBatch(batch table, views int) bool {
	const bytesForABuffer = 16
	mostBuffers := uint64(len(batch.Bytes) / bytesForABuffer)

	counts := batch.length(batchVariadicCounts)
	for i := range counts {
		buffers := batch.GetUint64(batch.element(batchVariadicCounts, i, flatbuffers.SizeInt64))
		if buffers > mostBuffers {
			return false
		}
	}
	return counts >= views
}
