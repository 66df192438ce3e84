// Package socket serves and dials rlfs's APIs: on a Unix socket that only its user can open, and on
// TCP behind a token, and behind TLS unless that is on loopback.
package socket

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Endpoint says where to listen.
type Endpoint struct {
	// Socket is the path of the Unix socket.
	Socket string
	// Listen, if set, is a TCP address, which needs a TokenFile, and off loopback a certificate.
	Listen, TokenFile, CertFile, KeyFile string
}

// Server is an Endpoint that has been bound.
type Server struct {
	// The Unix socket is bound as pending, and Serve renames it to path.
	path, pending string
	// published identifies the socket's file, to tell it from a successor's at the same path.
	published os.FileInfo
	unix, tcp net.Listener
	token     string
	http      *http.Server
}

// maxSocketPath leaves room, in the kernel's 107 bytes, for the temporary name.
const maxSocketPath = 99

// Bind takes an endpoint's addresses, so that a mistake in them shows before anything is displaced.
// The Unix socket gets its name only from Serve.
func Bind(ctx context.Context, e Endpoint) (*Server, error) {
	path, err := filepath.Abs(e.Socket)
	if err != nil {
		return nil, err
	}
	if len(path) > maxSocketPath {
		return nil, fault.Usage.Errorf("the socket's path %s is longer than the limit of %d bytes; choose a shorter one with ‹socket›", path, maxSocketPath)
	}
	if info, err := os.Stat(path); err == nil && info.Mode().Type() != os.ModeSocket {
		return nil, fault.Usage.Errorf("%s exists and is not a socket; choose another path with ‹socket›", path)
	}

	s := &Server{path: path, pending: fmt.Sprintf("%s.%x", path, os.Getpid())}
	if e.Listen != "" {
		if err := s.bindTCP(ctx, e); err != nil {
			return nil, err
		}
	}

	_ = os.Remove(s.pending) // a dead process with this id may have left it
	config := net.ListenConfig{Control: makePrivate}
	s.unix, err = config.Listen(ctx, "unix", s.pending)
	if err != nil {
		s.Close(ctx)
		return nil, err
	}
	return s, nil
}

// makePrivate sets the mode that a socket's file takes as it is made, so that it is never open to others.
func makePrivate(_, _ string, conn syscall.RawConn) error {
	var chmodErr error
	if err := conn.Control(func(fd uintptr) { chmodErr = syscall.Fchmod(int(fd), 0o600) }); err != nil {
		return err
	}
	return chmodErr
}

func (s *Server) bindTCP(ctx context.Context, e Endpoint) error {
	if e.TokenFile == "" {
		return fault.Usage.Errorf("‹listen› needs ‹token_file›, since anyone who can reach the port could otherwise use it")
	}
	token, err := ReadToken(e.TokenFile)
	if err != nil {
		return err
	}
	s.token = token
	s.tcp, err = e.ListenTCP(ctx)
	return err
}

// ListenTCP takes the endpoint's TCP address, behind TLS if it has a certificate. It asks for no token.
func (e Endpoint) ListenTCP(ctx context.Context) (net.Listener, error) {
	address, err := net.ResolveTCPAddr("tcp", e.Listen)
	if err != nil {
		return nil, fault.Usage.Errorf("‹listen›: %w", err)
	}
	secure, err := e.tlsConfig(address.IP)
	if err != nil {
		return nil, err
	}

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address.String())
	if err != nil || secure == nil {
		return listener, err
	}
	return tls.NewListener(listener, secure), nil
}

// tlsConfig returns nil for an endpoint without a certificate, which may listen only on loopback.
func (e Endpoint) tlsConfig(ip net.IP) (*tls.Config, error) {
	if e.CertFile == "" && e.KeyFile == "" {
		if !ip.IsLoopback() {
			return nil, fault.Usage.Errorf("‹listen› %s is not on loopback, so it needs ‹tls_cert› and ‹tls_key›; secrets and data would otherwise travel in the clear", e.Listen)
		}
		return nil, nil
	}

	certificate, err := tls.LoadX509KeyPair(e.CertFile, e.KeyFile)
	if err != nil {
		return nil, fault.Usage.Errorf("‹tls_cert› and ‹tls_key›: %w", err)
	}
	return &tls.Config{
		Certificates: []tls.Certificate{certificate},
		NextProtos:   []string{"h2", "http/1.1"},
		MinVersion:   tls.VersionTLS12,
	}, nil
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

// Serve gives the socket its name, in place of any socket that has it, and answers in the background.
func (s *Server) Serve(handler http.Handler, logger *slog.Logger) error {
	protocols := &http.Protocols{}
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)
	s.http = &http.Server{
		Handler:           requireToken(s.token, handler),
		Protocols:         protocols,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       10 * time.Minute,
		MaxHeaderBytes:    64 << 10,
	}

	info, err := os.Lstat(s.pending)
	if err != nil {
		return err
	}
	s.published = info
	if err := os.Rename(s.pending, s.path); err != nil {
		return err
	}

	for _, listener := range []net.Listener{s.unix, s.tcp} {
		if listener != nil {
			go s.http.Serve(listener) //nolint:errcheck // it ends with Close
		}
	}
	return nil
}

// Close stops listening, and waits for the calls in progress until ctx ends.
func (s *Server) Close(ctx context.Context) {
	if s.ownsPath() {
		_ = os.Remove(s.path)
	}
	for _, listener := range []net.Listener{s.unix, s.tcp} {
		if listener != nil {
			listener.Close()
		}
	}

	if s.http == nil {
		return
	}
	if err := s.http.Shutdown(ctx); err != nil {
		s.http.Close()
	}
}

// ownsPath reports whether the socket at path is this server's, and not a successor's.
func (s *Server) ownsPath() bool {
	if s.published == nil {
		return false
	}
	now, err := os.Lstat(s.path)
	return err == nil && os.SameFile(now, s.published)
}
