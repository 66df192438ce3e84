package rig

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/writer/client"
)

// Writer is a running rlfs writer, with a client of it.
type Writer struct {
	*Process
	*client.Client
	Socket string
}

// StartWriter returns once the writer takes changes.
func (m *Machine) StartWriter(root string, flags ...string) *Writer {
	m.T.Helper()
	w := &Writer{Process: m.Start(append([]string{"writer", root}, flags...)...)}
	w.Socket = w.AwaitSocket()

	var err error
	w.Client, err = client.New(client.Options{Socket: w.Socket})
	Check(m.T, err)
	m.T.Cleanup(w.Close)
	return w
}

// Request makes a request out of mutations, each in the JSON that rlfs apply takes.
func Request(t T, mutations ...string) *api.CommitRequest {
	t.Helper()
	request := &api.CommitRequest{}
	Check(t, protojson.Unmarshal([]byte(`{"mutations": [`+strings.Join(mutations, ",")+`]}`), request))
	return request
}

// Apply commits mutations, which must succeed, and returns the snapshot.
func (w *Writer) Apply(mutations ...string) int64 {
	w.t.Helper()
	response, err := w.Commit(context.Background(), Request(w.t, mutations...))
	if err != nil {
		w.t.Fatalf("%.500s: %v", mutations, err)
	}
	return response.Snapshot
}

// AppendText is a mutation that appends CSV or JSON lines.
func AppendText(table, text string) string {
	return fmt.Sprintf(`{"append": {"table": %q, "files": [{"data": %q}]}}`, table, base64.StdEncoding.EncodeToString([]byte(text)))
}

// Requests are those that the writer has made to the store.
func (w *Writer) Requests() *api.StoreRequests {
	w.t.Helper()
	status, err := w.Status(context.Background())
	Check(w.t, err)
	return status.Requests
}
