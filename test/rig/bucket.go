package rig

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

// Bucket is a way to an S3 server that records the requests, and can delay, slow or fail them.
type Bucket struct {
	// Endpoint is the URL of this way in, and not of the server behind it.
	Endpoint string
	t        T
	server   http.Handler
	// minio is the server's own address, in the Bucket that MinIO returns.
	minio string

	// mu guards the rest, and the requests that it points to.
	mu        sync.Mutex
	requests  []*StoreRequest
	delay     time.Duration
	link      *link
	intercept func(http.ResponseWriter, *http.Request) bool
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

// Limit makes all later replies share a link of so many bits a second. Zero lifts the limit.
func (b *Bucket) Limit(bitsPerSecond int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.link = newLink(bitsPerSecond)
}

// Intercept gives each later request to a function, which reports whether it has answered. Nil undoes that.
func (b *Bucket) Intercept(intercept func(http.ResponseWriter, *http.Request) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.intercept = intercept
}

// Forward gives a request to the server.
func (b *Bucket) Forward(w http.ResponseWriter, r *http.Request) { b.server.ServeHTTP(w, r) }

// Refuse answers as S3 does with an error. It returns true, for a function given to Intercept to return.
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

func (b *Bucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request := requestOf(r)
	b.mu.Lock()
	b.requests = append(b.requests, request)
	delay := b.delay
	link := b.link
	intercept := b.intercept
	b.mu.Unlock()

	time.Sleep(delay)
	recorded := link.carry(&recorder{ResponseWriter: w, bucket: b, request: request})
	if intercept != nil {
		answered := intercept(recorded, r)
		if answered {
			return
		}
	}
	b.Forward(recorded, r)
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
	r.request.Bytes += int64(bytes)
	r.request.End = time.Now()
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
