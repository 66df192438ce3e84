package rig

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Shelf is where another program keeps its files: a folder, or a fake bucket. Its own requests are not recorded.
type Shelf struct {
	// Bucket is nil for a folder.
	Bucket *Bucket
	t      T
	dir    string
}

// Shelves has a way to make each kind.
var Shelves = map[string]func(T) *Shelf{"local": LocalShelf, "s3": BucketShelf}

// LocalShelf is a new folder.
func LocalShelf(t T) *Shelf { return &Shelf{t: t, dir: TempDir(t)} }

// BucketShelf is a new bucket of gofakes3.
func BucketShelf(t T) *Shelf { return &Shelf{t: t, Bucket: FakeS3(t)} }

// URL is what a user types for a key or a folder.
func (s *Shelf) URL(key string) string {
	if s.Bucket != nil {
		return s.Bucket.URL(key)
	}
	return filepath.Join(s.dir, key)
}

// Shown is what messages call a key or a folder.
func (s *Shelf) Shown(key string) string {
	shown, _, _ := strings.Cut(s.URL(key), "?")
	return shown
}

// Put makes a file appear whole.
func (s *Shelf) Put(key string, content []byte) {
	s.t.Helper()
	if s.Bucket != nil {
		s.send(http.MethodPut, key, content)
		return
	}

	draft := filepath.Join(s.dir, ".draft")
	Check(s.t, os.WriteFile(draft, content, 0o666))
	Check(s.t, os.MkdirAll(filepath.Dir(s.URL(key)), 0o777))
	Check(s.t, os.Rename(draft, s.URL(key)))
}

// Touch puts files whose names alone matter. Each holds the four bytes that Parquet begins with.
func (s *Shelf) Touch(keys ...string) {
	s.t.Helper()
	for _, key := range keys {
		s.Put(key, []byte("PAR1"))
	}
}

// Delete removes a file, and leaves its folder.
func (s *Shelf) Delete(key string) {
	s.t.Helper()
	if s.Bucket != nil {
		s.send(http.MethodDelete, key, nil)
		return
	}
	Check(s.t, os.Remove(s.URL(key)))
}

func (s *Shelf) send(method, key string, content []byte) {
	s.t.Helper()
	target := url.URL{Path: "/" + BucketName + "/" + key}
	request := httptest.NewRequest(method, target.String(), bytes.NewReader(content))
	request.Header.Set("Content-Length", strconv.Itoa(len(content)))

	reply := httptest.NewRecorder()
	s.Bucket.Forward(reply, request)
	if reply.Code >= http.StatusMultipleChoices {
		s.t.Fatalf("%s %s: %s", method, key, reply.Body)
	}
}

// ParquetOf returns a query's rows as the bytes of a Parquet file.
func (d *Duck) ParquetOf(query string) []byte {
	d.t.Helper()
	content, err := os.ReadFile(d.Save(filepath.Join(TempDir(d.t), "rows.parquet"), query))
	Check(d.t, err)
	return content
}
