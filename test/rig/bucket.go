package rig

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// BucketName is the one bucket of each server that the rig starts.
const BucketName = "bucket"

// StoreRequest is one that a Bucket has received.
type StoreRequest struct {
	// Method is LIST for a listing, whose Key is its prefix.
	Method, Key string
	// Bytes is the size of the reply's body.
	Bytes      int64
	Start, End time.Time
}

// Bucket is a way to an S3 server that records the requests, and can delay or fail them.
type Bucket struct {
	// Endpoint is the URL of this way in, and not of the server behind it.
	Endpoint string
	t        T
	server   http.Handler

	mu        sync.Mutex
	requests  []*StoreRequest
	delay     time.Duration
	intercept func(http.ResponseWriter, *http.Request) bool
}

// FakeS3 starts gofakes3, in this process.
func FakeS3(t T) *Bucket {
	t.Helper()
	backend := s3mem.New()
	Check(t, backend.CreateBucket(BucketName))
	return newBucket(t, gofakes3.New(backend).Server())
}

// MinIO starts a MinIO server.
func MinIO(t T) *Bucket {
	t.Helper()
	dir, address := TempDir(t), FreeAddress(t)
	Check(t, os.MkdirAll(filepath.Join(dir, "data", BucketName), 0o777))
	command := exec.Command(Tool(t, "minio"), "server", "--quiet", "--address", address, filepath.Join(dir, "data"))
	command.Env = []string{
		"HOME=" + dir, "MINIO_ROOT_USER=" + AccessKey, "MINIO_ROOT_PASSWORD=" + SecretKey, "MINIO_UPDATE=off", "MINIO_BROWSER=off",
		"MINIO_CALLHOME_ENABLE=off", "MINIO_SCANNER_SPEED=slowest", "MINIO_API_REQUESTS_MAX=1024", "MINIO_CI_CD=1", "AWS_EC2_METADATA_DISABLED=true",
	}
	Start(t, command).Await("MinIO answered", func() bool {
		response, err := http.Get("http://" + address + "/minio/health/cluster")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	transport := &http.Transport{MaxIdleConnsPerHost: 512, DisableCompression: true, ReadBufferSize: 256 << 10}
	t.Cleanup(transport.CloseIdleConnections)
	return newBucket(t, &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", address }, // Host stays, since it is signed
		Transport: transport, BufferPool: &buffers{}, ErrorLog: log.New(io.Discard, "", 0),
	})
}

type buffers struct{ pool sync.Pool }

func (b *buffers) Put(buffer []byte) { b.pool.Put(&buffer) }

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[]byte); ok {
		return *buffer
	}
	return make([]byte, 256<<10)
}

func newBucket(t T, server http.Handler) *Bucket {
	b := &Bucket{t: t, server: server}
	front := httptest.NewUnstartedServer(b)
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	front.Start()
	t.Cleanup(func() { front.Config.Close() })
	b.Endpoint = front.URL
	return b
}

// Another returns a second way to the same server, with its own record and faults.
func (b *Bucket) Another() *Bucket { return newBucket(b.t, b.server) }

// URL is that of a root, or any other prefix, in the bucket.
func (b *Bucket) URL(path string) string {
	return "s3://" + BucketName + "/" + path + "?endpoint=" + b.Endpoint + "&use_path_style=true"
}

// Delay makes every later request wait first.
func (b *Bucket) Delay(delay time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.delay = delay
}

// Intercept gives each later request to a function, which reports whether it has answered. Nil undoes that.
func (b *Bucket) Intercept(intercept func(http.ResponseWriter, *http.Request) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.intercept = intercept
}

// Forward gives a request to the server.
func (b *Bucket) Forward(w http.ResponseWriter, r *http.Request) { b.server.ServeHTTP(w, r) }

// Refuse answers as S3 does with an error.
func Refuse(w http.ResponseWriter, status int, code string) bool {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%[1]s</Message></Error>", code)
	return true
}

// Take returns the requests since the last call.
func (b *Bucket) Take() (requests []StoreRequest) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, request := range b.requests {
		requests = append(requests, *request)
	}
	b.requests = nil
	return requests
}

// Count adds up the requests whose method and key, with a space between, match a pattern.
func Count(requests []StoreRequest, pattern string) (count int, bytes int64) {
	matcher := regexp.MustCompile(pattern)
	for _, request := range requests {
		if matcher.MatchString(request.Method + " " + request.Key) {
			count, bytes = count+1, bytes+request.Bytes
		}
	}
	return count, bytes
}

// RoundTrips is the length of the longest run of requests of which each began after the last had ended.
func RoundTrips(requests []StoreRequest) (trips int) {
	requests = slices.SortedFunc(slices.Values(requests), func(a, b StoreRequest) int { return a.End.Compare(b.End) })
	var last time.Time
	for _, request := range requests {
		if request.Start.After(last) && !request.End.IsZero() {
			trips, last = trips+1, request.End
		}
	}
	return trips
}

func (b *Bucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request := &StoreRequest{Method: r.Method, Key: strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/"+BucketName), "/"), Start: time.Now()}
	if r.Method == http.MethodGet && request.Key == "" {
		request.Method, request.Key = "LIST", r.URL.Query().Get("prefix")
	}
	b.mu.Lock()
	b.requests = append(b.requests, request)
	delay, intercept := b.delay, b.intercept
	b.mu.Unlock()
	time.Sleep(delay)
	if w = (&recorder{w, b, request}); intercept == nil || !intercept(w, r) {
		b.Forward(w, r)
	}
}

// recorder notes a reply before the client can have seen it.
type recorder struct {
	http.ResponseWriter
	bucket  *Bucket
	request *StoreRequest
}

func (r *recorder) note(bytes int) {
	r.bucket.mu.Lock()
	defer r.bucket.mu.Unlock()
	r.request.Bytes, r.request.End = r.request.Bytes+int64(bytes), time.Now()
}

func (r *recorder) WriteHeader(status int) {
	r.note(0)
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Write(p []byte) (int, error) {
	r.note(len(p))
	return r.ResponseWriter.Write(p)
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
