package gateway

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
	"time"
)

var (
	errUnsigned    = refusalf(http.StatusForbidden, "AccessDenied", "the key is missing or wrong; sign the request with one of the gateway's, or give it to curl as -u KEY:SECRET")
	errUnknownKey  = refusalf(http.StatusForbidden, "InvalidAccessKeyId", "the gateway has no such access key")
	errWrongSecret = refusalf(http.StatusForbidden, "SignatureDoesNotMatch",
		"the signature is wrong; check the secret, and that no proxy changes the path or the Host header")
	errOldSignature = refusalf(http.StatusBadRequest, "InvalidRequest",
		"only Signature V4 (AWS4-HMAC-SHA256) is taken; in boto3, pass Config(signature_version='s3v4')")

	// errAskForKey makes a browser ask its user.
	errAskForKey = &refusal{
		status:  http.StatusUnauthorized,
		code:    "AccessDenied",
		message: "give an access key as the user's name, and its secret as the password",
		headers: []string{"WWW-Authenticate", `Basic realm="rlfs", charset="UTF-8"`},
	}
)

func (x *exchange) authenticate(ctx context.Context) error {
	if x.options.Anonymous {
		return nil
	}

	authorization := x.request.Header.Get("Authorization")
	query := x.request.URL.Query()
	switch {
	case strings.HasPrefix(authorization, algorithm):
		return x.checkSignature(ctx, signatureInHeader(x.request))
	case query.Get("X-Amz-Algorithm") == algorithm:
		return x.checkSignature(ctx, signatureInQuery(query))
	case strings.HasPrefix(authorization, "AWS"), query.Has("AWSAccessKeyId"), query.Has("X-Amz-Algorithm"):
		return errOldSignature
	default:
		return x.checkPassword()
	}
}

func (x *exchange) checkSignature(ctx context.Context, given signature) error {
	if err := given.checkForm(); err != nil {
		return err
	}
	secret, isKnown := x.options.Keys[given.accessKey()]
	if !isKnown {
		return errUnknownKey
	}

	expected, err := given.redo(ctx, x.request, secret)
	if err != nil {
		return err
	}
	if !isSame(expected, given.value) {
		return errWrongSecret
	}
	return given.checkTime(time.Now())
}

// checkPassword takes a key as HTTP's basic authentication, since a browser cannot sign.
func (x *exchange) checkPassword() error {
	key, password, _ := x.request.BasicAuth()
	secret, isKnown := x.options.Keys[key]
	switch {
	case isKnown && isSame(password, secret):
		return nil
	case x.isBrowser():
		return errAskForKey
	default:
		return errUnsigned
	}
}

// isSame takes a time that shows nothing of either text, not even its length.
func isSame(a, b string) bool {
	first := sha256.Sum256([]byte(a))
	second := sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(first[:], second[:]) == 1
}
