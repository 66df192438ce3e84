package icebergrest

import (
	"encoding/json"
	"maps"
)

// properties are the settings of a catalog or a table. They may hold secrets.
type properties map[string]string

// UnmarshalJSON also takes the numbers, booleans and nulls that some servers send in place of strings.
func (p *properties) UnmarshalJSON(data []byte) error {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(data, &values); err != nil {
		return err
	}

	*p = properties{}
	for name, value := range values {
		var text string
		if err := json.Unmarshal(value, &text); err != nil {
			text = string(value)
		}
		if text != "" {
			(*p)[name] = text
		}
	}
	return nil
}

// merge lays each of some properties over those before it.
func merge(layers ...properties) properties {
	merged := properties{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}
