package socket

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"os"
	"strings"

	"connectrpc.com/connect"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// ReadToken reads a token from a file.
func ReadToken(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(string(content))
	if token == "" || strings.ContainsAny(token, "\r\n") {
		return "", fault.Usage.Errorf("%s must hold a token, on one line; make one with: openssl rand -hex 32", path)
	}
	return token, nil
}

// IsLocal reports whether a request came over the Unix socket.
func IsLocal(ctx context.Context) bool {
	_, ok := ctx.Value(http.LocalAddrContextKey).(*net.UnixAddr)
	return ok
}

var errWrongToken = errors.New("the token is missing or wrong; send it as Authorization: Bearer TOKEN, or pass ‹token_file›")

// requireToken refuses the calls over TCP that lack the token. It compares hashes, so that the time
// it takes shows nothing of the token, not even its length.
func requireToken(token string, handler http.Handler) http.Handler {
	wanted := sha256.Sum256([]byte("Bearer " + token))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		given := sha256.Sum256([]byte(r.Header.Get("Authorization")))
		hasToken := subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
		if !hasToken && !IsLocal(r.Context()) {
			WriteError(w, connect.NewError(connect.CodeUnauthenticated, errWrongToken))
			return
		}
		handler.ServeHTTP(w, r)
	})
}
