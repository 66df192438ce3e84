package socket

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/sourcecontextpb"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

func TestAnErrorKeepsItsKindOverPlainHTTP(t *testing.T) {
	for _, test := range []struct {
		err     error
		outcome string
		status  int
	}{
		{errors.New("no"), "internal", 500},
		{fault.Usage.Errorf("no"), "invalid_argument", 400},
		{fault.Invalid.Errorf("no"), "failed_precondition", 400},
		{fault.NotFound.Errorf("no"), "not_found", 404},
		{fault.Conflict.Errorf("no"), "aborted", 409},
		{fault.Fenced.Errorf("no"), "unavailable", 503},
		{fault.Unknown.Errorf("no"), "unknown", 500},
		{fmt.Errorf("slow: %w", context.DeadlineExceeded), "deadline_exceeded", 500},
		{fault.Unknown.Errorf("slow: %w", context.DeadlineExceeded), "unknown", 500},
	} {
		recorder := httptest.NewRecorder()
		WriteError(recorder, test.err)
		if got := Outcome(test.err); got != test.outcome || recorder.Code != test.status {
			t.Errorf("got %s and %d, want %s and %d", got, recorder.Code, test.outcome, test.status)
		}

		var sent WireError
		assert.NoError(t, json.Unmarshal(recorder.Body.Bytes(), &sent))
		if got := sent.Err(); fault.KindOf(got) != fault.KindOf(test.err) || got.Error() != test.err.Error() {
			t.Errorf("%s comes back as %q, of kind %d", test.outcome, got, fault.KindOf(got))
		}
	}
}

func TestAMessageIsSentAsUTF8(t *testing.T) {
	if got := Describe(errors.New("a\xffb")).Message; got != "a\uFFFDb" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyWhatTheServerSentHasAKind(t *testing.T) {
	cause := errors.New("no")
	if err, sent := FromWire(connect.NewWireError(connect.CodeAborted, cause)); !sent || !fault.Conflict.Is(err) {
		t.Errorf("the server's error: %v, %t", err, sent)
	}
	if err, sent := FromWire(connect.NewError(connect.CodeUnavailable, cause)); sent || fault.Fenced.Is(err) {
		t.Errorf("a broken connection: %v, %t", err, sent)
	}
}

func TestJSONRefusesUnknownFieldsAndWritesZeros(t *testing.T) {
	message := &sourcecontextpb.SourceContext{}
	for body, accepted := range map[string]bool{``: true, `{"fileName": ""}`: true, `{"fileNmae": ""}`: false} {
		if err := (jsonCodec{}).Unmarshal([]byte(body), message); (err == nil) != accepted {
			t.Errorf("%s: got %v", body, err)
		}
	}

	written, err := MarshalJSON(message)
	assert.NoError(t, err)
	if !strings.Contains(string(written), `"fileName"`) {
		t.Errorf("got %s", written)
	}
}

// deadlines records whether the connection has a deadline after each change.
type deadlines struct {
	http.ResponseWriter
	set []bool
}

func (d *deadlines) SetReadDeadline(at time.Time) error {
	d.set = append(d.set, !at.IsZero())
	return nil
}

func TestTheDeadlineHoldsOnlyDuringARead(t *testing.T) {
	handler := Impatient(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, err := io.ReadFull(r.Body, make([]byte, 1))
		assert.NoError(t, err)
	}))
	w := &deadlines{}
	handler.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/", strings.NewReader("body")))
	if got := fmt.Sprint(w.set); got != "[true false]" {
		t.Errorf("got %s", got)
	}
}
