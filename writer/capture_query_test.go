package writer

import (
	"net/url"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

func TestTheQueryOfACapture(t *testing.T) {
	for query, wanted := range map[string]string{
		"reopen=0&roll=False&reject=no&arrow=off": `{"read": {}}`,
		"reopen=1&roll&reject=yes&arrow=TRUE":     `{"read": {}, "reopen": true, "roll": true, "reject": true, "arrow": true}`,
		"table=t&interval=2s&null=NA&null=-":      `{"table": "t", "interval": "2s", "read": {"nulls": ["NA", "-"]}}`,
		"reopen=maybe":                            "",
		"reopen=1&reopen=0":                       "",
		"reopn=1":                                 "",
	} {
		values, _ := url.ParseQuery(query)
		got, err := captureOptions(values)
		if wanted == "" {
			if !fault.Usage.Is(err) {
				t.Errorf("%s: got %v and %v, want a refusal", query, got, err)
			}
			continue
		}

		want := &api.CaptureOptions{}
		if err := protojson.Unmarshal([]byte(wanted), want); err != nil {
			t.Fatal(err)
		}
		if err != nil || !proto.Equal(got, want) {
			t.Errorf("%s: got %v and %v, want %v", query, got, err, want)
		}
	}
}
