package socket

import (
	"io"
	"net/http"
	"time"
)

// silence is how long a client may say nothing in the middle of a request.
const silence = time.Minute

// Impatient ends a request whose client stalls while it sends the body.
func Impatient(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = impatientBody{ReadCloser: r.Body, control: http.NewResponseController(w)}
		handler.ServeHTTP(w, r)
	})
}

type impatientBody struct {
	io.ReadCloser
	control *http.ResponseController
}

// Read waits without a limit on a connection that has no deadlines, so it ignores their errors.
func (b impatientBody) Read(p []byte) (int, error) {
	_ = b.control.SetReadDeadline(time.Now().Add(silence))
	defer b.control.SetReadDeadline(time.Time{}) //nolint:errcheck // see above
	return b.ReadCloser.Read(p)
}
