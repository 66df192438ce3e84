package store

import (
	"errors"
	"net"
	"net/http"
	"regexp"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"google.golang.org/api/googleapi"
)

// Every error of a Backend wraps one of these.
var (
	// ErrNotFound means that the store answered, the bucket or folder exists, and the key does not.
	ErrNotFound = errors.New("no such object")
	// ErrNoRoot means that the bucket or folder itself is missing.
	ErrNoRoot = errors.New("no such bucket or folder")
	// ErrExists means that a put-if-absent found the key taken.
	ErrExists = errors.New("the object exists")
	// ErrDenied means missing, expired or insufficient credentials or permissions.
	ErrDenied = errors.New("access denied")
	// ErrFull means that the disk or quota is exhausted.
	ErrFull = errors.New("the store is full")
	// ErrSize means that an object does not have the size that the caller relies on.
	ErrSize = errors.New("the object has the wrong size")
	// ErrRefused means any other definite refusal.
	ErrRefused = errors.New("the store refused")
	// ErrUnavailable means that a retry may work. A write that fails so may have landed.
	ErrUnavailable = errors.New("the store is unavailable")
)

var kinds = []error{ErrNotFound, ErrNoRoot, ErrExists, ErrDenied, ErrFull, ErrSize, ErrRefused, ErrUnavailable}

func hasKind(err error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

// IsMissing reports whether an object is not there, with or without its bucket or folder.
func IsMissing(err error) bool { return errors.Is(err, ErrNotFound) || errors.Is(err, ErrNoRoot) }

// MayHaveLanded reports whether a failed write could still have taken effect, now or later.
func MayHaveLanded(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return false
	}
	return errors.Is(err, ErrUnavailable)
}

// localFailure marks an error of a store that is a folder.
type localFailure struct{ error }

func (e localFailure) Unwrap() error { return e.error }

// IsLocalFailure reports whether an error came from a store that is a folder, rather than from a bucket.
func IsLocalFailure(err error) bool { return errors.As(err, &localFailure{}) }

// statusOf returns the HTTP status in an error of any cloud's SDK, or zero.
func statusOf(err error) int {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return response.HTTPStatusCode()
	}
	if response, ok := errors.AsType[*googleapi.Error](err); ok {
		return response.Code
	}
	if response, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return response.StatusCode
	}
	return 0
}

// isPassing reports whether a status is a failure that a retry may mend.
func isPassing(status int) bool {
	return status >= http.StatusBadRequest && errors.Is(kindOfStatus(status), ErrUnavailable)
}

// kindOfStatus classifies an HTTP status. Zero stands for no answer at all.
func kindOfStatus(status int) error {
	switch {
	case status == http.StatusNotImplemented:
		return ErrRefused
	case status == http.StatusNotFound:
		return ErrNotFound
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return ErrDenied
	case status == http.StatusPreconditionFailed:
		return ErrExists
	case status == http.StatusRequestedRangeNotSatisfiable:
		return ErrSize
	case status == http.StatusInsufficientStorage:
		return ErrFull
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status == http.StatusTooManyRequests:
		return ErrUnavailable
	case status < http.StatusMultipleChoices: // there was no answer, or a good one broke off
		return ErrUnavailable
	case status >= http.StatusInternalServerError:
		return ErrUnavailable
	}
	return ErrRefused
}

// SDK errors quote request URLs, whose user part or query can hold a password or a signature.
var (
	urlUser  = regexp.MustCompile(`(://)[^/\s"@]*@`)
	urlQuery = regexp.MustCompile(`(://[^\s"?]*)\?[^\s"]*`)
)

type redacted struct{ error }

func redact(err error) error { return redacted{err} }

func (e redacted) Unwrap() error { return e.error }

func (e redacted) Error() string {
	withoutUser := urlUser.ReplaceAllString(e.error.Error(), "$1")
	return urlQuery.ReplaceAllString(withoutUser, "$1")
}
