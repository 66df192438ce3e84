package gateway

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/encoding/httpbinding"
)

// A signature is checked by having AWS's own SDK sign the same request again.

const (
	algorithm  = "AWS4-HMAC-SHA256"
	dateLayout = "20060102T150405Z"

	emptyPayload    = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	unsignedPayload = "UNSIGNED-PAYLOAD"

	// These two limits are S3's.
	clockSkew   = 15 * time.Minute
	longestLife = 7 * 24 * time.Hour
)

// signature is what a request says of how it was signed. A part that is missing or malformed is zero.
type signature struct {
	// credential has the access key, the day, the region, the service, and a fixed word.
	credential  []string
	headers     []string
	value       string
	made        time.Time
	payloadHash string

	isPresigned bool
	life        time.Duration
}

func signatureInHeader(r *http.Request) signature {
	fields := map[string]string{}
	for field := range strings.SplitSeq(strings.TrimPrefix(r.Header.Get("Authorization"), algorithm), ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(field), "=")
		fields[name] = value
	}

	made, _ := time.Parse(dateLayout, r.Header.Get("X-Amz-Date"))
	return signature{
		credential:  strings.Split(fields["Credential"], "/"),
		headers:     strings.Split(fields["SignedHeaders"], ";"),
		value:       fields["Signature"],
		made:        made,
		payloadHash: cmp.Or(r.Header.Get("X-Amz-Content-Sha256"), emptyPayload),
	}
}

func signatureInQuery(query url.Values) signature {
	made, _ := time.Parse(dateLayout, query.Get("X-Amz-Date"))
	seconds, _ := strconv.ParseInt(query.Get("X-Amz-Expires"), 10, 32)
	return signature{
		credential:  strings.Split(query.Get("X-Amz-Credential"), "/"),
		headers:     strings.Split(query.Get("X-Amz-SignedHeaders"), ";"),
		value:       query.Get("X-Amz-Signature"),
		made:        made,
		payloadHash: cmp.Or(query.Get("X-Amz-Content-Sha256"), unsignedPayload),
		isPresigned: true,
		life:        time.Duration(seconds) * time.Second,
	}
}

func (s signature) accessKey() string { return s.credential[0] }
func (s signature) region() string    { return s.credential[2] }

func (s signature) checkForm() error {
	const credentialParts = 5
	isWhole := len(s.credential) == credentialParts && slices.Contains(s.headers, "host") && !s.made.IsZero()
	hasLife := s.life > 0 && s.life <= longestLife
	switch {
	case !isWhole && !s.isPresigned:
		return refusalf(http.StatusBadRequest, "AuthorizationHeaderMalformed", "a signature needs its Credential, host among its SignedHeaders, and X-Amz-Date")
	case s.isPresigned && (!isWhole || !hasLife):
		return refusalf(http.StatusBadRequest, "AuthorizationQueryParametersError", "a presigned URL needs all its X-Amz- parameters, and lasts at most 7 days")
	}
	return nil
}

func (s signature) checkTime(now time.Time) error {
	age := now.Sub(s.made)
	switch {
	case s.isPresigned && age > s.life:
		return refusalf(http.StatusForbidden, "AccessDenied", "Request has expired")
	case age < -clockSkew, age > clockSkew && !s.isPresigned:
		return refusalf(http.StatusForbidden, "RequestTimeTooSkewed", "the request's time is over 15 minutes from the gateway's, which is %s", now.UTC().Format(time.RFC3339))
	}
	return nil
}

// redo returns the value that the signature of a request must have.
func (s signature) redo(ctx context.Context, r *http.Request, secret string) (string, error) {
	signer := v4.NewSigner(func(options *v4.SignerOptions) {
		options.DisableURIPathEscaping = true // S3 escapes a path once, and other services twice
		options.DisableHeaderHoisting = true
	})
	key := aws.Credentials{AccessKeyID: s.accessKey(), SecretAccessKey: secret}
	signed := s.signedPart(r)

	if !s.isPresigned {
		err := signer.SignHTTP(ctx, key, signed, s.payloadHash, "s3", s.region(), s.made)
		return signatureInHeader(signed).value, err
	}
	presigned, _, err := signer.PresignHTTP(ctx, key, signed, s.payloadHash, "s3", s.region(), s.made)
	return presigned[strings.LastIndexByte(presigned, '=')+1:], err
}

// signedPart is a request with only what its client has signed.
func (s signature) signedPart(r *http.Request) *http.Request {
	query := r.URL.Query()
	query.Del("X-Amz-Signature")
	signed := &http.Request{
		Method: r.Method,
		Host:   r.Host,
		URL:    &url.URL{Path: r.URL.Path, RawPath: httpbinding.EscapePath(r.URL.Path, false), RawQuery: query.Encode()},
		Header: http.Header{},
	}

	// The names stay in lower case. In Go's spelling the signer would leave out User-Agent, which some clients sign.
	for _, name := range s.headers {
		isAddedBySigner := name == "host" || name == "x-amz-date" && !s.isPresigned
		if !isAddedBySigner {
			signed.Header[name] = r.Header.Values(name)
		}
	}
	return signed
}
