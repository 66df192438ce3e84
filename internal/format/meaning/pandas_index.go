package meaning

import (
	"encoding/json"
	"math/big"
	"regexp"
)

// UnnamedIndex is the column in which pyarrow stores a pandas index that has no name.
const UnnamedIndex = "__index_level_0__"

var unnamedLevel = regexp.MustCompile(`^__index_level_\d+__$`)

// IsUnnamedIndex reports whether a column has the name that pyarrow makes up for a level of an index.
func IsUnnamedIndex(name string) bool { return unnamedLevel.MatchString(name) }

// IsIndex reports whether one of the file's columns is a level of a pandas index.
func (f *File) IsIndex(name string) bool { return f.indexes[name] || IsUnnamedIndex(name) }

// Range is a pandas RangeIndex: evenly spaced integers, of which only the ends and the step are stored.
type Range struct {
	// Name is empty if it has none.
	Name              string
	Start, Stop, Step int64
}

// IsDefault reports whether the index is the one that pandas gives every new frame.
func (r *Range) IsDefault() bool { return r.Name == "" && r.Start == 0 && r.Step == 1 }

// Covers reports whether the index has a value for each of so many rows, and no more. It does not
// once a frame has been filtered, split or written in parts under its old metadata.
func (r *Range) Covers(rows int64) bool {
	if r.Step == 0 {
		return false
	}

	step := big.NewInt(r.Step)
	span := new(big.Int).Sub(big.NewInt(r.Stop), big.NewInt(r.Start)) // it may not fit 64 bits
	if span.Sign() != step.Sign() {
		return rows == 0
	}

	length, rest := new(big.Int).QuoRem(span, step, new(big.Int))
	if rest.Sign() != 0 {
		length.Add(length, big.NewInt(1))
	}
	return length.Cmp(big.NewInt(rows)) == 0
}

// OfFrame returns what pandas' metadata says of the index alone. Metadata that is damaged says nothing.
func OfFrame(metadata string) *File {
	f := &File{}
	var frame pandasFrame
	if err := json.Unmarshal([]byte(metadata), &frame); err != nil {
		return f
	}

	f.readIndex(frame)
	return f
}

// readIndex goes through the levels of the index. Each is the name of a column, or an object that describes a range.
func (f *File) readIndex(frame pandasFrame) {
	f.indexes = map[string]bool{}
	for _, level := range frame.Indexes {
		if name, isName := parseText(level); isName {
			f.indexes[name] = true
		}
		if f.Range == nil {
			f.Range = parseRange(level)
		}
	}
}

func parseText(encoded json.RawMessage) (string, bool) {
	var text string
	if err := json.Unmarshal(encoded, &text); err != nil {
		return "", false
	}
	return text, true
}

// parseRange returns nil for a level that is no range.
func parseRange(level json.RawMessage) *Range {
	var index struct {
		Kind              string
		Name              json.RawMessage
		Start, Stop, Step int64
	}
	err := json.Unmarshal(level, &index)
	if err != nil || index.Kind != "range" {
		return nil
	}

	name, isText := parseText(index.Name)
	if !isText { // a name can be a number or a tuple
		name = string(index.Name)
	}
	return &Range{Name: name, Start: index.Start, Stop: index.Stop, Step: index.Step}
}
