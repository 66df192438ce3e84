package socket

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

// socketPath is shorter than one under t.TempDir, which holds the test's name.
func socketPath(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "socket")
	assert.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return filepath.Join(dir, "s")
}

func fileWith(t *testing.T, content string) string {
	t.Helper()
	path := socketPath(t)
	assert.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func bind(t *testing.T, e Endpoint) *Server {
	t.Helper()
	s, err := Bind(t.Context(), e)
	assert.NoError(t, err)
	t.Cleanup(func() { s.Close(context.Background()) })
	return s
}

// serve answers each call with a name, and whether the call was local.
func serve(t *testing.T, s *Server, name string) {
	t.Helper()
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, name, " ", IsLocal(r.Context())) })
	assert.NoError(t, s.Serve(handler, slog.New(slog.DiscardHandler)))
}

// call returns the body of an answer, or the status of a refusal.
func call(t *testing.T, network, address, authorization string) string {
	t.Helper()
	transport := &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://rlfs/", nil)
	assert.NoError(t, err)
	request.Header.Set("Authorization", authorization)

	response, err := transport.RoundTrip(request)
	assert.NoError(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return response.Status
	}
	body, err := io.ReadAll(response.Body)
	assert.NoError(t, err)
	return string(body)
}

func TestASuccessorTakesTheNameOnlyWhenItServes(t *testing.T) {
	path := socketPath(t)
	first := bind(t, Endpoint{Socket: path})
	if Answers(t.Context(), path) {
		t.Error("the socket has its name before Serve")
	}
	serve(t, first, "first")

	second := bind(t, Endpoint{Socket: path})
	if got := call(t, "unix", path, ""); got != "first true" {
		t.Errorf("once the second is bound: %s", got)
	}
	serve(t, second, "second")
	first.Close(t.Context())
	if got := call(t, "unix", path, ""); got != "second true" {
		t.Errorf("once the first is closed: %s", got)
	}

	second.Close(t.Context())
	left, err := os.ReadDir(filepath.Dir(path))
	assert.NoError(t, err)
	if len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
}

func TestOnlyItsUserCanOpenTheSocket(t *testing.T) {
	s := bind(t, Endpoint{Socket: socketPath(t)})
	serve(t, s, "")

	info, err := os.Stat(s.Path())
	assert.NoError(t, err)
	if info.Mode().Perm() != 0o600 || !Answers(t.Context(), s.Path()) {
		t.Errorf("it has the mode %v, or does not answer", info.Mode())
	}
}

func TestTCPNeedsTheToken(t *testing.T) {
	s := bind(t, Endpoint{Socket: socketPath(t), Listen: "127.0.0.1:0", TokenFile: fileWith(t, " secret\n")})
	serve(t, s, "served")

	for authorization, want := range map[string]string{
		"Bearer secret":  "served false",
		"Bearer secrets": "401 Unauthorized",
		"secret":         "401 Unauthorized",
		"":               "401 Unauthorized",
	} {
		if got := call(t, "tcp", s.Address(), authorization); got != want {
			t.Errorf("%q: got %s, want %s", authorization, got, want)
		}
	}
	if got := call(t, "unix", s.Path(), ""); got != "served true" {
		t.Errorf("the Unix socket needs no token, but answers %s", got)
	}
}

func TestMistakesShowAtBind(t *testing.T) {
	const loopback = "127.0.0.1:0"
	path := socketPath(t)
	token := fileWith(t, "secret")
	for _, test := range []struct {
		endpoint Endpoint
		want     string
	}{
		{Endpoint{Socket: path + strings.Repeat("s", maxSocketPath)}, "longer than the limit"},
		{Endpoint{Socket: token}, "is not a socket"},
		{Endpoint{Socket: path, Listen: loopback}, "needs ‹token_file›"},
		{Endpoint{Socket: path, Listen: loopback, TokenFile: fileWith(t, "\n")}, "must hold a token"},
		{Endpoint{Socket: path, Listen: loopback, TokenFile: fileWith(t, "a\nb")}, "on one line"},
		{Endpoint{Socket: path, Listen: "127.0.0.1", TokenFile: token}, "missing port"},
		{Endpoint{Socket: path, Listen: loopback, TokenFile: token, KeyFile: token}, "‹tls_cert› and ‹tls_key›"},
	} {
		_, err := Bind(t.Context(), test.endpoint)
		if !fault.Usage.Is(err) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v, want %q", test.endpoint, err, test.want)
		}
	}
}

// This asks for the decision alone, so that a fault in it opens no port.
func TestOnlyLoopbackCanDoWithoutTLS(t *testing.T) {
	for ip, allowed := range map[string]bool{"127.0.0.1": true, "::1": true, "0.0.0.0": false, "": false} {
		_, err := Endpoint{}.tlsConfig(net.ParseIP(ip))
		if (err == nil) != allowed {
			t.Errorf("%q: got %v", ip, err)
		}
	}
}

// A command must find the socket of a writer that another release started.
func TestTheRuntimePathIsFixed(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("RLFS_RUNTIME_DIR", dir)
	got, err := RuntimePath("abc", ".sock")
	assert.NoError(t, err)
	if want := dir + "/ba7816bf8f01cfea.sock"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
