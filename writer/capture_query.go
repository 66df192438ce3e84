package writer

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// captureOptions reads the query of POST /capture.
func captureOptions(query url.Values) (*api.CaptureOptions, error) {
	read := map[string]any{}
	fields := map[string]any{"read": read}
	for name, values := range query {
		if name == "null" {
			read["nulls"] = values
			continue
		}
		if name == "check" {
			fields["checks"] = values
			continue
		}
		if len(slices.Compact(slices.Clone(values))) > 1 {
			return nil, fault.Usage.Errorf("the query gives %s twice", name)
		}

		var err error
		switch name {
		case "arrow", "roll", "reject", "reopen":
			fields[name], err = parseSwitch(values[0])
		case "interval":
			fields[name], err = asProtoDuration(values[0])
		case "time_zone", "epoch", "date_order", "decimal":
			read[name] = values[0]
		default:
			fields[name] = values[0]
		}
		if err != nil {
			return nil, fault.Usage.Errorf("%s: %w", name, err)
		}
	}

	options := &api.CaptureOptions{}
	encoded, _ := json.Marshal(fields) // strings and booleans
	err := protojson.Unmarshal(encoded, options)
	if err != nil {
		return nil, fault.Usage.Errorf("the query: %w", err)
	}
	return options, nil
}

// parseSwitch takes a name with no value, as in ?roll, for true.
func parseSwitch(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "", "1", "true", "t", "yes", "y", "on":
		return true, nil
	case "0", "false", "f", "no", "n", "off":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", value)
}

func asProtoDuration(value string) (string, error) {
	interval, err := time.ParseDuration(value)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%.9fs", interval.Seconds()), nil
}
