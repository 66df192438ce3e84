package socket

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"connectrpc.com/connect"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

var codes = map[fault.Kind]connect.Code{
	fault.Failed:   connect.CodeInternal,
	fault.Usage:    connect.CodeInvalidArgument,
	fault.Invalid:  connect.CodeFailedPrecondition,
	fault.NotFound: connect.CodeNotFound,
	fault.Conflict: connect.CodeAborted,
	fault.Fenced:   connect.CodeUnavailable,
	fault.Unknown:  connect.CodeUnknown,
}

// ToWire gives an error the code of its kind.
func ToWire(err error) error {
	if err == nil {
		return nil
	}
	if _, coded := errors.AsType[*connect.Error](err); coded && fault.Failed.Is(err) {
		return err // its code says more than its kind does
	}

	code := codes[fault.KindOf(err)]
	if code == connect.CodeInternal && errors.Is(err, context.DeadlineExceeded) {
		code = connect.CodeDeadlineExceeded
	}
	return connect.NewError(code, errors.New(strings.ToValidUTF8(err.Error(), "\uFFFD")))
}

// FromWire undoes ToWire. It reports false for an error that the server did not send.
func FromWire(err error) (error, bool) {
	sent, ok := errors.AsType[*connect.Error](err)
	if !ok || !connect.IsWireError(err) {
		return err, false
	}
	return withCode(sent.Code(), sent.Message()), true
}

func withCode(code connect.Code, message string) error {
	for kind, c := range codes {
		if c == code {
			return kind.Errorf("%s", message)
		}
	}
	return fault.Failed.Errorf("%s", message)
}

// WireError is an error as Connect spells it in JSON, which the plain HTTP calls use too.
type WireError struct {
	Code    connect.Code `json:"code"`
	Message string       `json:"message"`
}

// Describe spells an error.
func Describe(err error) WireError {
	sent, _ := errors.AsType[*connect.Error](ToWire(err))
	return WireError{Code: sent.Code(), Message: sent.Message()}
}

// Outcome is "ok", or an error's code, for a metric's label.
func Outcome(err error) string {
	if err == nil {
		return "ok"
	}
	return Describe(err).Code.String()
}

// Err undoes Describe.
func (e WireError) Err() error { return withCode(e.Code, e.Message) }

var statuses = map[connect.Code]int{
	connect.CodeInvalidArgument:    http.StatusBadRequest,
	connect.CodeFailedPrecondition: http.StatusBadRequest,
	connect.CodeNotFound:           http.StatusNotFound,
	connect.CodeAborted:            http.StatusConflict,
	connect.CodeUnavailable:        http.StatusServiceUnavailable,
	connect.CodeUnauthenticated:    http.StatusUnauthorized,
}

// WriteError answers a plain HTTP call with an error.
func WriteError(w http.ResponseWriter, err error) {
	described := Describe(err)
	status, isKnown := statuses[described.Code]
	if !isKnown {
		status = http.StatusInternalServerError
	}

	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(described) // the client may have gone
}
