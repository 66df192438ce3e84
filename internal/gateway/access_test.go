package gateway

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/rlfs/rlfs/test/assert"
)

// These two are the examples in S3's documentation of Signature V4, so they owe nothing to the SDK that checks them.
func TestTheSignaturesInS3sDocumentation(t *testing.T) {
	const exampleSecret = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"
	const file = "http://examplebucket.s3.amazonaws.com/test.txt" // which is never asked for

	request := assert.Must(http.NewRequest(http.MethodGet, file, nil))
	request.Header.Set("Range", "bytes=0-9")
	request.Header.Set("X-Amz-Content-Sha256", emptyPayload)
	request.Header.Set("X-Amz-Date", "20130524T000000Z")
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request,"+
		"SignedHeaders=host;range;x-amz-content-sha256;x-amz-date,Signature=f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41")
	inHeader := signatureInHeader(request)
	assert.Equal(t, "in a header", assert.Must(inHeader.redo(t.Context(), request, exampleSecret)), inHeader.value)

	request = assert.Must(http.NewRequest(http.MethodGet, file+"?X-Amz-Algorithm=AWS4-HMAC-SHA256"+
		"&X-Amz-Credential=AKIAIOSFODNN7EXAMPLE%2F20130524%2Fus-east-1%2Fs3%2Faws4_request&X-Amz-Date=20130524T000000Z&X-Amz-Expires=86400"+
		"&X-Amz-SignedHeaders=host&X-Amz-Signature=aeeed9bbccd4d02ee5c0109b86d86835f995330da4c265957d157751f604d404", nil))
	inQuery := signatureInQuery(request.URL.Query())
	assert.Equal(t, "in a query", assert.Must(inQuery.redo(t.Context(), request, exampleSecret)), inQuery.value)
}

// signed is a request for a path that is escaped already.
func (s server) signed(path string, at time.Time) *http.Request {
	request := assert.Must(http.NewRequest(http.MethodGet, s.url+path, nil))
	request.Header.Set("Range", "bytes=0-0")
	request.Header["user-agent"] = []string{"one that signs this"}
	request.Header["User-Agent"] = nil
	key := aws.Credentials{AccessKeyID: accessKey, SecretAccessKey: secret}
	assert.NoError(s.t, v4.NewSigner().SignHTTP(s.t.Context(), key, request, emptyPayload, "s3", "auto", at))
	return request
}

func TestASignatureCoversWhatItNames(t *testing.T) {
	s := serve(t, treeOf(oddKeys))
	const wrong = "Forbidden: SignatureDoesNotMatch"

	for what, c := range map[string]struct {
		change func(*http.Request)
		want   string
	}{
		"nothing":            {func(*http.Request) {}, "Partial Content: a"},
		"a proxy's header":   {func(r *http.Request) { r.Header.Set("X-Forwarded-For", "127.0.0.2") }, "Partial Content: a"},
		"the path":           {func(r *http.Request) { r.URL.Path = "/lake/a-b" }, wrong},
		"the query":          {func(r *http.Request) { r.URL.RawQuery = "x=1" }, wrong},
		"the host":           {func(r *http.Request) { r.Host = "other" }, wrong},
		"the range":          {func(r *http.Request) { r.Header.Set("Range", "bytes=1-1") }, wrong},
		"no date":            {func(r *http.Request) { r.Header.Del("X-Amz-Date") }, "Bad Request: AuthorizationHeaderMalformed"},
		"only the algorithm": {func(r *http.Request) { r.Header.Set("Authorization", algorithm) }, "Bad Request: AuthorizationHeaderMalformed"},
		"version 2":          {func(r *http.Request) { r.Header.Set("Authorization", "AWS reader:abc") }, "Bad Request: InvalidRequest"},
		"no signature":       {func(r *http.Request) { r.Header.Del("Authorization") }, "Forbidden: AccessDenied"},
	} {
		request := s.signed("/lake/a0", time.Now())
		c.change(request)
		assert.Equal(t, what, send(t, request).String(), c.want)
	}

	for _, skew := range []time.Duration{-20 * time.Minute, 20 * time.Minute} {
		assert.Equal(t, fmt.Sprint(skew), send(t, s.signed("/lake/a0", time.Now().Add(skew))).String(), "Forbidden: RequestTimeTooSkewed")
	}
	assert.Fails(t, assert.ErrOf(clientOf(s.url, "other", secret).ListBuckets(t.Context(), nil)), "InvalidAccessKeyId")
	assert.Fails(t, assert.ErrOf(clientOf(s.url, accessKey, "other").ListBuckets(t.Context(), nil)), "SignatureDoesNotMatch")
}

func TestAPresignedURLOpensOneKeyForItsTime(t *testing.T) {
	s := serve(t, treeOf(oddKeys))
	presign := func(key string, life time.Duration) string {
		request := assert.Must(s3.NewPresignClient(s.Client).PresignGetObject(t.Context(), &s3.GetObjectInput{Bucket: bucket, Key: &key}, s3.WithPresignExpires(life)))
		return strings.TrimPrefix(request.URL, s.url)
	}

	for _, key := range oddKeys {
		assert.Equal(t, key, s.get(presign(key, time.Hour)).String(), "OK: "+key)
	}
	assert.Equal(t, "another key", s.get(strings.Replace(presign("a0", time.Hour), "/a0", "/a-b", 1)).String(), "Forbidden: SignatureDoesNotMatch")
	assert.Equal(t, "a longer life", s.get(strings.Replace(presign("a0", time.Hour), "=3600", "=7200", 1)).String(), "Forbidden: SignatureDoesNotMatch")
	assert.Equal(t, "eight days", s.get(presign("a0", 8*24*time.Hour)).String(), "Bad Request: AuthorizationQueryParametersError")

	made := time.Now()
	given := signature{made: made, isPresigned: true, life: time.Hour}
	assert.NoError(t, given.checkTime(made.Add(time.Hour)))
	assert.Fails(t, given.checkTime(made.Add(time.Hour+time.Second)), "expired")
	assert.Fails(t, given.checkTime(made.Add(-time.Hour)), "15 minutes")
}

func TestNothingIsOpenWithoutAKey(t *testing.T) {
	basic := func(key, password string) string {
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(key+":"+password))
	}
	s := serve(t, treeOf(oddKeys))

	for _, path := range []string{"/", "/lake", "/lake/", "/lake?list-type=2", "/lake/a/", "/lake/a0", "/lake/none", "/other/x"} {
		for _, authorization := range []string{"", basic(accessKey, "wrong"), basic("", ""), basic("other", ""), "Bearer " + secret} {
			assert.Equal(t, path, s.get(path, "Authorization", authorization).String(), "Forbidden: AccessDenied")
		}
	}
	assert.Equal(t, "a browser is asked", s.get("/lake/", "Accept", "text/html").header.Get("WWW-Authenticate"), `Basic realm="rlfs", charset="UTF-8"`)
	assert.Equal(t, "with a key", s.get("/lake/a0", "Authorization", basic(accessKey, secret)).String(), "OK: a0")
	assert.Equal(t, "with no keys at all", serveWith(t, treeOf(oddKeys), Options{Memory: 64 << 20}).get("/lake/a0").status, http.StatusForbidden)
}

func readKeys(t *testing.T, text string) (Keys, error) {
	path := filepath.Join(t.TempDir(), "keys")
	assert.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return ReadKeys(path)
}

func TestAKeysFileAsPeopleWriteIt(t *testing.T) {
	keys := assert.Must(readKeys(t, "\uFEFF# readers\r\na 12345678\r\n\r\n  b:wJ/+k=:,78 \nc\t\t12345678\rd = 12345678\ne,12345678"))
	assert.Equal(t, "the keys", fmt.Sprint(keys), "map[a:12345678 b:wJ/+k=:,78 c:12345678 d:12345678 e:12345678]")

	for text, want := range map[string]string{
		"":                                   "has no keys",
		"onlytopsecret":                      "line 1: each line is an access key",
		"a topsecret # a comment":            "line 1: each line is an access key",
		"a topsecret\na topsecret":           "line 2: an earlier line",
		"a short":                            "at least 8",
		"aws_secret_access_key = topsecret1": "a file of AWS's settings",
		"\xff\xfea\x00 \x00":                 "in UTF-8",
	} {
		_, err := readKeys(t, text)
		assert.Fails(t, err, want)
		assert.Equal(t, "the message has the secret", strings.Contains(err.Error(), "topsecret"), false)
	}
}
