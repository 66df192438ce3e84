package store_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

// The loaders tell gzip by its first bytes, so they need the stored bytes, all of them.
func TestAGzipEncodedObjectIsReadAsItIsStored(t *testing.T) {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, err := io.WriteString(writer, strings.Repeat("1,a\n", 1000))
	rig.Check(t, err)
	rig.Check(t, writer.Close())

	f, server := gcsFront(t, plain)
	attrs := fakestorage.ObjectAttrs{BucketName: rig.BucketName, Name: "in/a.csv", ContentType: "text/csv", ContentEncoding: "gzip"}
	server.CreateObject(fakestorage.Object{ObjectAttrs: attrs, Content: zipped.Bytes()})
	objects := open(t, f.url("in", true))

	listed, err := objects.List(t.Context(), "", "", 1)
	rig.Check(t, err)
	named, err := objects.Stat(t.Context(), "a.csv")
	rig.Check(t, err)
	for _, info := range []store.Info{listed[0], named} {
		got, err := io.ReadAll(objects.NewReader(t.Context(), info))
		if err != nil || !bytes.Equal(got, zipped.Bytes()) {
			t.Errorf("%+v reads as %.40q: %v", info, got, err)
		}
	}

	middle := make([]byte, 5)
	_, err = objects.ReadInto(t.Context(), "a.csv", 12, middle)
	if err != nil || !bytes.Equal(middle, zipped.Bytes()[12:17]) {
		t.Errorf("a range reads as %q: %v", middle, err)
	}

	for _, header := range []string{"Accept-Encoding", "Range"} {
		t.Run("a proxy drops "+header, func(t *testing.T) {
			f.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
				r.Header.Del(header)
				return false
			})
			_, err := objects.ReadInto(t.Context(), "a.csv", 12, middle)
			is(t, err, store.ErrRefused)
		})
	}
}
