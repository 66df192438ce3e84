// Package socket serves and dials rlfs's APIs: on a Unix socket that only its user can open, and on
// TCP behind a token, and behind TLS unless that is on loopback.
package socket

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"connectrpc.com/connect"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/private"
)

// Endpoint says where to listen.
type Endpoint struct {
	// Socket is the path of the Unix socket.
	Socket string
	// Listen, if set, is a TCP address, which needs a TokenFile, and off loopback a certificate.
	Listen, TokenFile, CertFile, KeyFile string
}

// RuntimePath returns a path, with the given ending, that is the same for every process of this user
// that asks about one thing. It ignores TMPDIR and XDG_RUNTIME_DIR, which cron and a shell set differently.
func RuntimePath(identity, ending string) (string, error) {
	dir := cmp.Or(os.Getenv("RLFS_RUNTIME_DIR"), fmt.Sprint("/tmp/rlfs-", os.Geteuid()))
	if err := private.MakeDir(dir); err != nil {
		return "", fmt.Errorf("%w; choose another folder for sockets with RLFS_RUNTIME_DIR", err)
	}
	sum := sha256.Sum256([]byte(identity))
	return filepath.Abs(filepath.Join(dir, fmt.Sprintf("%x%s", sum[:8], ending)))
}

// ReadToken reads a token from a file.
func ReadToken(path string) (string, error) {
	content, err := os.ReadFile(path)
	token := strings.TrimSpace(string(content))
	if err == nil && (token == "" || strings.ContainsAny(token, "\r\n")) {
		return "", fault.Usage.Errorf("%s must hold a token, on one line; make one with: openssl rand -hex 32", path)
	}
	return token, err
}

// Server is an Endpoint that has been bound.
type Server struct {
	path, pending string
	published     os.FileInfo
	unix, tcp     net.Listener
	token         string
	http          *http.Server
}

// maxSocketPath leaves room, in the kernel's 107 bytes, for the temporary name.
const maxSocketPath = 99

// Bind takes an endpoint's addresses, so that a mistake in them shows before anything is displaced.
// The Unix socket gets its name only from Serve.
func Bind(ctx context.Context, e Endpoint) (s *Server, err error) {
	s = &Server{}
	if s.path, err = filepath.Abs(e.Socket); err != nil {
		return nil, err
	}
	if len(s.path) > maxSocketPath {
		return nil, fault.Usage.Errorf("the socket's path %s is longer than the limit of %d bytes; choose a shorter one with ‹socket›", s.path, maxSocketPath)
	}
	if info, err := os.Stat(s.path); err == nil && info.Mode().Type() != os.ModeSocket {
		return nil, fault.Usage.Errorf("%s exists and is not a socket; choose another path with ‹socket›", s.path)
	}
	if e.Listen != "" {
		if err := s.bindTCP(ctx, e); err != nil {
			return nil, err
		}
	}
	s.pending = fmt.Sprintf("%s.%x", s.path, os.Getpid())
	_ = os.Remove(s.pending) // a dead process with this id may have left it
	config := net.ListenConfig{Control: func(_, _ string, conn syscall.RawConn) (err error) {
		// The socket's file takes this mode as it is made, so there is no moment at which it is open to others.
		return cmp.Or(conn.Control(func(fd uintptr) { err = syscall.Fchmod(int(fd), 0o600) }), err)
	}}
	if s.unix, err = config.Listen(ctx, "unix", s.pending); err != nil {
		s.Close(ctx)
		return nil, err
	}
	return s, nil
}

func (s *Server) bindTCP(ctx context.Context, e Endpoint) (err error) {
	if e.TokenFile == "" {
		return fault.Usage.Errorf("‹listen› needs ‹token_file›, since anyone who can reach the port could otherwise use it")
	}
	if s.token, err = ReadToken(e.TokenFile); err != nil {
		return err
	}
	address, err := net.ResolveTCPAddr("tcp", e.Listen)
	if err != nil {
		return fault.Usage.Errorf("‹listen›: %w", err)
	}
	var certificate tls.Certificate
	if e.CertFile != "" || e.KeyFile != "" {
		if certificate, err = tls.LoadX509KeyPair(e.CertFile, e.KeyFile); err != nil {
			return fault.Usage.Errorf("‹tls_cert› and ‹tls_key›: %w", err)
		}
	} else if !address.IP.IsLoopback() {
		return fault.Usage.Errorf("‹listen› %s is not on loopback, so it needs ‹tls_cert› and ‹tls_key›; the token would otherwise travel in the clear", e.Listen)
	}
	if s.tcp, err = new(net.ListenConfig).Listen(ctx, "tcp", address.String()); err == nil && e.CertFile != "" {
		s.tcp = tls.NewListener(s.tcp, &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}, MinVersion: tls.VersionTLS12})
	}
	return err
}

// Path is the Unix socket's.
func (s *Server) Path() string { return s.path }

// Address is the TCP address, or "".
func (s *Server) Address() string {
	if s.tcp == nil {
		return ""
	}
	return s.tcp.Addr().String()
}

// IsLocal reports whether a request came over the Unix socket.
func IsLocal(ctx context.Context) bool {
	_, ok := ctx.Value(http.LocalAddrContextKey).(*net.UnixAddr)
	return ok
}

// Serve gives the socket its name, in place of any socket that has it, and answers in the background.
func (s *Server) Serve(handler http.Handler, logger *slog.Logger) (err error) {
	s.http = &http.Server{
		Handler: s.guard(handler), Protocols: &http.Protocols{}, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 10 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	s.http.Protocols.SetHTTP1(true)
	s.http.Protocols.SetHTTP2(true)
	s.http.Protocols.SetUnencryptedHTTP2(true)
	if s.published, err = os.Lstat(s.pending); err == nil {
		err = os.Rename(s.pending, s.path)
	}
	for _, listener := range []net.Listener{s.unix, s.tcp} {
		if listener != nil && err == nil {
			go s.http.Serve(listener) //nolint:errcheck // it ends with Close
		}
	}
	return err
}

func (s *Server) guard(handler http.Handler) http.Handler {
	wanted := sha256.Sum256([]byte("Bearer " + s.token))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if given := sha256.Sum256([]byte(r.Header.Get("Authorization"))); !IsLocal(r.Context()) && subtle.ConstantTimeCompare(given[:], wanted[:]) != 1 {
			WriteError(w, connect.NewError(connect.CodeUnauthenticated, errors.New("the token is missing or wrong; send it as Authorization: Bearer TOKEN, or pass ‹token_file›")))
			return
		}
		handler.ServeHTTP(w, r)
	})
}

// Close stops listening, and waits for the calls in progress until ctx ends.
func (s *Server) Close(ctx context.Context) {
	if now, err := os.Lstat(s.path); err == nil && s.published != nil && os.SameFile(now, s.published) { // a successor may have the name by now
		_ = os.Remove(s.path)
	}
	for _, listener := range []net.Listener{s.unix, s.tcp} {
		if listener != nil {
			listener.Close()
		}
	}
	if s.http != nil && s.http.Shutdown(ctx) != nil {
		s.http.Close()
	}
}

// silence is how long a client may say nothing in the middle of a request.
const silence = time.Minute

// Impatient ends a request whose client stalls while it sends the body.
func Impatient(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = impatientBody{r.Body, http.NewResponseController(w)}
		handler.ServeHTTP(w, r)
	})
}

type impatientBody struct {
	io.ReadCloser
	control *http.ResponseController
}

func (b impatientBody) Read(p []byte) (int, error) {
	_ = b.control.SetReadDeadline(time.Now().Add(silence)) // without deadlines there is only no limit
	defer b.control.SetReadDeadline(time.Time{})           //nolint:errcheck // as above
	return b.ReadCloser.Read(p)
}

// Answers reports whether something is listening on a Unix socket.
func Answers(ctx context.Context, path string) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err == nil {
		conn.Close()
	}
	return err == nil || errors.Is(err, syscall.EAGAIN)
}
