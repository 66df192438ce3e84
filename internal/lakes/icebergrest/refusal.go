package icebergrest

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// statusTokenExpired is the spec's own status for a token that has expired.
const statusTokenExpired = 419

// errUnavailable is store.ErrUnavailable in a catalog's words.
var errUnavailable error = unavailable{}

type unavailable struct{}

func (unavailable) Error() string        { return "the catalog is unavailable" }
func (unavailable) Is(target error) bool { return target == store.ErrUnavailable }

var (
	errRefused  = errors.New("the catalog refused")
	errRedirect = errors.New("it redirects to another server")
)

// refusal is a reply that is not a success.
type refusal struct {
	status int
	// said is the server's own explanation, if it gave one.
	said, advice string
	kind         error
	// isAbsence is set if the catalog itself says that a namespace or a table is not there. A proxy's 404 does not count.
	isAbsence  bool
	retryAfter time.Duration
}

func (r *refusal) Error() string {
	text := fmt.Sprintf("%v: %s", r.kind, answer(r.status, r.said))
	if r.advice == "" {
		return text
	}
	return text + "; " + r.advice
}

func (r *refusal) Unwrap() error { return r.kind }

func answer(status int, said string) string {
	if said == "" {
		return fmt.Sprintf("it answered %d", status)
	}
	return fmt.Sprintf("it answered %d (%s)", status, said)
}

// refusalOf reads the reply to a request that had a token.
func (l *login) refusalOf(response *http.Response, body []byte, token string) *refusal {
	var reply struct {
		Error struct{ Type, Message string }
	}
	_ = json.Unmarshal(body, &reply) // a proxy's page says nothing of use
	said := l.quote(reply.Error.Type+" "+reply.Error.Message, token)
	r := &refusal{status: response.StatusCode, said: said, kind: errRefused}

	switch {
	case r.status == http.StatusUnauthorized, r.status == statusTokenExpired:
		r.kind = store.ErrDenied
		r.advice = l.advice()
	case r.status == http.StatusForbidden:
		r.kind = store.ErrDenied
		r.advice = "ask the catalog's owner for the right to read it"
		if token == "" {
			r.advice = l.advice()
		}
	case r.status == http.StatusNotFound:
		r.isAbsence = said != "" && !strings.Contains(reply.Error.Type, "Warehouse")
	case isPassing(r.status):
		r.kind = errUnavailable
		r.retryAfter = retryAfter(response.Header)
	}
	if r.status == http.StatusTooManyRequests {
		r.advice = "it limits the rate of requests, so raise ‹max_staleness› to ask it less often"
	}
	return r
}

// isPassing reports whether a retry may mend a failure.
func isPassing(status int) bool {
	isServerFault := status >= http.StatusInternalServerError && status != http.StatusNotImplemented
	return isServerFault || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
}

func retryAfter(header http.Header) time.Duration {
	seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 16)
	if err != nil {
		return 0
	}
	return time.Duration(seconds) * time.Second
}

func hasStatus(err error, statuses ...int) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && slices.Contains(statuses, r.status)
}

func isAbsence(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.isAbsence
}

// unreachable explains a request that got no whole answer.
func unreachable(err error) error {
	if quoted, ok := errors.AsType[*url.Error](err); ok {
		err = quoted.Err // less the URL, which after a redirect is the server's own text
	}

	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case isUntrusted:
		return fmt.Errorf("%w; to trust a private authority, set SSL_CERT_FILE", err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return fmt.Errorf("%w; start the URL with iceberg+http://", err)
	case errors.Is(err, errRedirect):
		return err
	}
	return fmt.Errorf("%w: %w", errUnavailable, err)
}
