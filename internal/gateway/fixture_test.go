package gateway

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/test/assert"
)

const (
	accessKey = "reader"
	secret    = "a secret/+="
)

var bucket = aws.String("lake")

// server is a gateway on loopback, with a client that signs.
type server struct {
	*s3.Client
	t   *testing.T
	url string
}

func serve(t *testing.T, tree *vfs.Tree) server {
	return serveWith(t, tree, Options{Keys: Keys{accessKey: secret}, Memory: 64 << 20})
}

func serveOpenly(t *testing.T, tree *vfs.Tree) server {
	return serveWith(t, tree, Options{Anonymous: true, Memory: 64 << 20})
}

func serveWith(t *testing.T, tree *vfs.Tree, options Options) server {
	options.Bucket = *bucket
	running := httptest.NewServer(New(tree, options))
	t.Cleanup(running.Close)
	return server{Client: clientOf(running.URL, accessKey, secret), t: t, url: running.URL}
}

func clientOf(url, key, secret string) *s3.Client {
	return s3.New(s3.Options{
		BaseEndpoint: &url,
		Region:       "eu-north-1",
		Credentials:  credentials.NewStaticCredentialsProvider(key, secret, ""),
		UsePathStyle: true,
		Retryer:      aws.NopRetryer{},

		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	})
}

// answer is what a plain request got.
type answer struct {
	status int
	header http.Header
	body   string
}

var errorCode = regexp.MustCompile(`<Code>(.*)</Code>`)

// String has the status, and the code of an error or else the body.
func (a answer) String() string {
	text := a.body
	if match := errorCode.FindStringSubmatch(a.body); match != nil {
		text = match[1]
	}
	return http.StatusText(a.status) + ": " + text
}

// ask sends a request with no signature, and follows no redirect. Headers are names and values in turn.
func (s server) ask(method, path string, headers ...string) answer {
	s.t.Helper()
	request := assert.Must(http.NewRequestWithContext(s.t.Context(), method, s.url+path, nil))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return send(s.t, request)
}

func (s server) get(path string, headers ...string) answer {
	s.t.Helper()
	return s.ask(http.MethodGet, path, headers...)
}

func send(t *testing.T, request *http.Request) answer {
	t.Helper()
	response, err := http.DefaultTransport.RoundTrip(request)
	assert.NoError(t, err)
	defer response.Body.Close()

	body, err := io.ReadAll(response.Body)
	assert.NoError(t, err)
	return answer{status: response.StatusCode, header: response.Header, body: string(body)}
}
