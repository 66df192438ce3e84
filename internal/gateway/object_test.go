package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/internal/vfs/vfstest"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestRangesAndConditions(t *testing.T) {
	s := serveOpenly(t, vfstest.New(vfstest.Nodes{"file": vfstest.Text("0123456789"), "empty": vfstest.Text(""), "live": vfstest.LiveText("x")}))
	etag := s.get("/lake/file").header.Get("ETag")
	then := vfstest.Time.UTC().Format(http.TimeFormat)
	before := vfstest.Time.Add(-time.Second).UTC().Format(http.TimeFormat)
	const whole, failed, known = "OK: 0123456789", "Precondition Failed: PreconditionFailed", "Not Modified: "

	for _, c := range []struct {
		headers []string
		want    string
	}{
		{[]string{"Range", "bytes=2-4"}, "Partial Content: 234"},
		{[]string{"Range", "bytes=8-"}, "Partial Content: 89"},
		{[]string{"Range", "bytes=8-99999999999999999999"}, "Partial Content: 89"},
		{[]string{"Range", "bytes=-3"}, "Partial Content: 789"},
		{[]string{"Range", "bytes=-30"}, "Partial Content: 0123456789"},
		{[]string{"Range", "bytes=10-"}, "Requested Range Not Satisfiable: InvalidRange"},
		{[]string{"Range", "bytes=-0"}, "Requested Range Not Satisfiable: InvalidRange"},
		{[]string{"Range", "bytes=4-2"}, whole},
		{[]string{"Range", "bytes=0-1,4-5"}, whole},
		{[]string{"Range", "bytes=0-1", "If-Range", etag}, "Partial Content: 01"},
		{[]string{"Range", "bytes=0-1", "If-Range", `"other"`}, whole},
		{[]string{"If-Match", `"other", ` + etag}, whole},
		{[]string{"If-Match", strings.Trim(etag, `"`)}, whole},
		{[]string{"If-Match", `"other"`}, failed},
		{[]string{"If-Unmodified-Since", then}, whole},
		{[]string{"If-Unmodified-Since", before}, failed},
		{[]string{"If-Unmodified-Since", before, "If-Match", "*"}, whole},
		{[]string{"If-None-Match", "W/" + etag}, known},
		{[]string{"If-Modified-Since", then}, known},
		{[]string{"If-Modified-Since", before}, whole},
		{[]string{"If-Modified-Since", then, "If-None-Match", `"other"`}, whole},
	} {
		assert.Equal(t, fmt.Sprint(c.headers), s.get("/lake/file", c.headers...).String(), c.want)
	}

	assert.Equal(t, "a range's place", s.get("/lake/file", "Range", "bytes=2-4").header.Get("Content-Range"), "bytes 2-4/10")
	assert.Equal(t, "a live text, by its time", s.get("/lake/live", "If-Modified-Since", then).String(), "OK: x")
	assert.Equal(t, "an empty file", s.get("/lake/empty").String(), "OK: ")
}

func TestOnlyAFilesOwnKeyLeadsToIt(t *testing.T) {
	s := serveOpenly(t, treeOf([]string{"a/b"}))

	for _, key := range []string{"a//b", "a/./b", "a/../a/b", "../lake/a/b", "a/b/", "a/b/c", "a", "a/"} {
		assert.Equal(t, key, s.get("/lake/"+key, "X-Amz-Date", "now").String(), "Not Found: NoSuchKey")
	}
	assert.Equal(t, "a folder, to a client that does not sign", s.ask(http.MethodHead, "/lake/a").status, http.StatusNotFound)
}

func TestATextIsRenderedOnceForManyRequests(t *testing.T) {
	var renderings atomic.Int64
	text := &vfs.Text{Page: vfs.OnePage(func(context.Context) ([]byte, error) { return fmt.Append(nil, renderings.Add(1)), nil })}
	s := serveOpenly(t, vfstest.New(vfstest.Nodes{"text": text}))

	assert.Equal(t, "two answers", s.get("/lake/text").body+s.get("/lake/text").body, "11")
}

// endless is a file of zeros that fails from some offset on.
type endless struct {
	vfs.Provider
	failsAt int64
}

func (e endless) Read(_ context.Context, _ uint64, offset, length int64) ([][]byte, error) {
	if offset >= e.failsAt {
		return nil, errors.New("the store is down")
	}
	return [][]byte{make([]byte, length)}, nil
}

func TestAFailureIsNeverAShortFile(t *testing.T) {
	s := serveOpenly(t, vfstest.New(vfstest.Nodes{"file": vfs.Data{Provider: endless{failsAt: step}, Size: 2 * step}}))

	atOnce := s.get("/lake/file", "Range", fmt.Sprintf("bytes=%d-", step))
	assert.Equal(t, "a failure before the first byte", atOnce.String(), "Service Unavailable: ServiceUnavailable")
	assert.Equal(t, "its Content-Range", atOnce.header.Get("Content-Range"), "")

	response, err := http.Get(s.url + "/lake/file")
	assert.NoError(t, err)
	defer response.Body.Close()
	assert.Fails(t, assert.ErrOf(io.ReadAll(response.Body)), "unexpected EOF")
}

// stall asks for a file, and reads only its first byte.
func (s server) stall(path string) net.Conn {
	conn := assert.Must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))
	s.t.Cleanup(func() { conn.Close() })
	assert.Must(fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: gateway\r\n\r\n", path))
	assert.Must(conn.Read(make([]byte, 1)))
	return conn
}

func TestSlowClientsStallNoOtherUntilTheMemoryIsTaken(t *testing.T) {
	const seats, terabyte = 8, 1 << 40
	options := vfstest.Options()
	options.Timeout = time.Second
	tree := vfs.New(vfstest.Dir(vfstest.Nodes{"large": vfs.Data{Provider: endless{failsAt: terabyte}, Size: terabyte}, "small": vfstest.Text("x")}), options)
	s := serveWith(t, tree, Options{Anonymous: true, Memory: seats * 8 * step})

	for range seats - 1 {
		s.stall("/lake/large")
	}
	assert.Equal(t, "beside slow clients", s.get("/lake/large", "Range", "bytes=0-0").status, http.StatusPartialContent)

	last := s.stall("/lake/large")
	assert.Equal(t, "with every seat taken", s.get("/lake/small").String(), "Service Unavailable: SlowDown")
	last.Close()
	rig.Eventually(t, "a seat came free", func() bool { return s.get("/lake/small").body == "x" })
}
