package store_test

import (
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

// relay passes connections on, and can make those so far go silent, as a NAT does when it forgets them.
type relay struct {
	net.Listener
	accepted, forgotten atomic.Int64
}

func newRelay(t *testing.T, to string) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Check(t, err)
	t.Cleanup(func() { listener.Close() })

	r := &relay{Listener: listener}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(client, to, r.accepted.Add(1))
		}
	}()
	return r
}

func (r *relay) serve(client net.Conn, to string, number int64) {
	defer client.Close()
	server, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	defer server.Close()

	go func() { _, _ = io.Copy(forgetful{server, r, number}, client) }()
	_, _ = io.Copy(forgetful{client, r, number}, server)
}

type forgetful struct {
	io.Writer
	relay  *relay
	number int64
}

func (f forgetful) Write(p []byte) (int, error) {
	if f.number <= f.relay.forgotten.Load() {
		return len(p), nil
	}
	return f.Writer.Write(p)
}

func TestADeadHTTP2ConnectionIsReplaced(t *testing.T) {
	store.SetStallTimeout(t, shortStall)
	for _, cloud := range []string{"s3://bucket?use_path_style=true&endpoint=$", "gs://bucket?anonymous=true&endpoint=$", "azblob://bucket"} {
		scheme, _, _ := strings.Cut(cloud, ":")
		t.Run(scheme, func(t *testing.T) {
			f := newFront(t, overH2, http.NotFoundHandler())
			way := newRelay(t, f.Listener.Addr().String())
			endpoint := "https://" + way.Addr().String()
			t.Setenv("AZURE_STORAGE_KEY", "")
			t.Setenv("AZURE_STORAGE_CONNECTION_STRING", "AccountName=account;AccountKey="+azureKey+";BlobEndpoint="+endpoint+"/account")
			objects := open(t, strings.ReplaceAll(cloud, "$", endpoint))
			objects.Patience = 10 * time.Second
			rig.Check(t, objects.Delete(t.Context(), "a"))

			way.forgotten.Store(way.accepted.Load())
			rig.Check(t, objects.Delete(t.Context(), "a"))
		})
	}
}
