package writer

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/socket"
)

// plainUpload takes a file as the body, and its name from the query.
func (h handler) plainUpload(w http.ResponseWriter, r *http.Request) {
	name := strings.ToValidUTF8(r.URL.Query().Get("name"), "\uFFFD")
	response, err := h.Service.Upload(name, r.Body)
	if err != nil {
		socket.WriteError(w, h.wording.ofError(err))
		return
	}

	w.Header().Set("Content-Type", "application/json")
	_ = writeLine(w, response) // the client may have gone
}

// plainCapture takes the feed as the body, and the options from the query. It answers in lines of JSON.
func (h handler) plainCapture(w http.ResponseWriter, r *http.Request) {
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex() // HTTP/2 always is
	options, err := captureOptions(r.URL.Query())
	if err != nil {
		socket.WriteError(w, h.wording.ofError(err))
		return
	}
	_, _ = r.Body.Read(nil) // which answers "Expect: 100-continue" before our first line would

	started := false
	respond := func(response *api.CaptureResponse) error {
		w.Header().Set("Content-Type", "application/x-ndjson")
		started = true
		if err := writeLine(w, response); err != nil {
			return err
		}
		return control.Flush()
	}
	err = h.capture(r.Context(), options, r.Body, respond)
	if err == nil {
		return
	}
	if !started {
		socket.WriteError(w, err)
		return
	}

	_ = json.NewEncoder(w).Encode(map[string]any{"error": socket.Describe(err)}) // the client may have gone
	_ = control.Flush()
	panic(http.ErrAbortHandler) // the status has been sent, so only a broken stream can make curl fail
}

func writeLine(w io.Writer, message proto.Message) error {
	encoded, err := socket.MarshalJSON(message)
	if err != nil {
		return err
	}
	_, err = w.Write(append(encoded, '\n'))
	return err
}
