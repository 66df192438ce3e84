package gateway

import (
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/vfs"
)

// refusal is one of S3's errors.
type refusal struct {
	status        int
	code, message string
	// headers go with it, as name and value in turn.
	headers []string
}

func (r *refusal) Error() string { return r.message }

func refusalf(status int, code, format string, args ...any) *refusal {
	return &refusal{status: status, code: code, message: fmt.Sprintf(format, args...)}
}

var (
	errReadOnly  = refusalf(http.StatusForbidden, "AccessDenied", "this bucket is read-only; changes go through the rlfs commands, on the lake's root")
	errBusy      = refusalf(http.StatusServiceUnavailable, "SlowDown", "the gateway has as many requests as its ‹memory› allows; try again")
	errNoSuchKey = refusalf(http.StatusNotFound, "NoSuchKey", "there is no file with that key")
)

func errNoSuchBucket(name string) error {
	return refusalf(http.StatusNotFound, "NoSuchBucket", "the only bucket here is %s, and its name goes in the path: /%[1]s/KEY", name)
}

func errInvalid(format string, args ...any) error {
	return refusalf(http.StatusBadRequest, "InvalidArgument", format, args...)
}

func errNotImplemented(parameter string) error {
	return refusalf(http.StatusNotImplemented, "NotImplemented", "this bucket has only keys to list and to get, and so takes no %s", parameter)
}

func errUnavailable(cause error) *refusal {
	return refusalf(http.StatusServiceUnavailable, "ServiceUnavailable", "%v", cause)
}

// refusalOf puts an error of the tree on record. Only the tree's own word that a thing is gone makes a 404.
func (x *exchange) refusalOf(err error) *refusal {
	if own, isOwn := errors.AsType[*refusal](err); isOwn {
		return own
	}

	switch x.tree.Report("/"+x.key, err) {
	case vfs.Missing, vfs.Stale:
		return refusalf(http.StatusNotFound, "NoSuchKey", "%v", err)
	case vfs.Invalid:
		return refusalf(http.StatusBadRequest, "InvalidArgument", "%v", err)
	default:
		return errUnavailable(err)
	}
}

type errorXML struct {
	XMLName                 xml.Name `xml:"Error"`
	Code, Message, Resource string
}

// refuse tells the client of an error, if it is still there.
func (x *exchange) refuse(err error) {
	const clientLeft = 499 // as proxies log it
	if x.reply.hasLostClient || x.request.Context().Err() != nil {
		x.reply.status = clientLeft
		panic(http.ErrAbortHandler)
	}
	refused := x.refusalOf(err)
	if x.reply.hasBegun { // only a broken connection can now keep a part of a file from passing for the whole
		x.reply.status = refused.status
		panic(http.ErrAbortHandler)
	}

	x.reply.reset(refused.status)
	for i := 0; i < len(refused.headers); i += 2 {
		x.reply.header().Set(refused.headers[i], refused.headers[i+1])
	}
	message := fault.Reword(x.options.Reword, refused).Error()
	if x.isBrowser() {
		_ = x.reply.send(plainText, []byte(message+"\n")) // the client may have gone
		return
	}
	_ = x.reply.sendXML(errorXML{Code: refused.code, Message: message, Resource: x.request.URL.Path})
}
