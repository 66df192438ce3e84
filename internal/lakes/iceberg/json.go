package iceberg

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// unpack goes by the first bytes, since writers disagree on how to name a gzipped file.
func unpack(data []byte, limit int64) ([]byte, error) {
	if !bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		return data, nil
	}

	packed, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	data, err = io.ReadAll(io.LimitReader(packed, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, errTooLarge
	}
	return data, nil
}

var errTooLarge = errors.New("it does not fit in the budget of memory; raise ‹memory›")

// decodeJSON first makes sure that the values will fit, since two braces can stand for a large struct.
func decodeJSON(data []byte, into any, memory int64) error {
	const perObject, perItem = 256, 16
	need := perObject*bytes.Count(data, []byte("{")) + perItem*bytes.Count(data, []byte(","))
	if int64(need) > memory {
		return errTooLarge
	}
	return json.Unmarshal(data, into)
}

// lenientText should be a string, but some writers leave numbers bare.
type lenientText string

// UnmarshalJSON takes a string's text, and any other value as it is written.
func (t *lenientText) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() == '"' || string(data) == "null" {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = lenientText(data)
	return nil
}

// count is zero for a text that is not one.
func (t lenientText) count() int64 {
	n, err := strconv.ParseUint(string(t), 10, 62)
	if err != nil {
		return 0
	}
	return int64(n)
}
