package gateway

import (
	"encoding/xml"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
)

// reply holds its status back until the body begins, so that a failure before then can still be told as one.
type reply struct {
	out     http.ResponseWriter
	control *http.ResponseController
	sent    *atomic.Int64

	status   int
	hasBegun bool
	// hasLostClient is set once a write has failed, which is no fault of the tree's.
	hasLostClient bool
}

func newReply(out http.ResponseWriter, sent *atomic.Int64) *reply {
	r := &reply{out: out, control: http.NewResponseController(out), sent: sent}
	r.reset(http.StatusOK)
	return r
}

func (r *reply) header() http.Header { return r.out.Header() }

// reset forgets the headers of an answer that has not begun.
func (r *reply) reset(status int) {
	clear(r.header())
	r.header().Set("X-Content-Type-Options", "nosniff") // users' text must never be run as a page
	r.status = status
}

func (r *reply) begin() {
	_ = r.control.SetWriteDeadline(time.Now().Add(stepPatience)) // a connection that is gone fails the write
	if !r.hasBegun {
		r.hasBegun = true
		r.out.WriteHeader(r.status)
	}
}

func (r *reply) Write(data []byte) (int, error) {
	r.begin()
	count, err := r.out.Write(data)
	r.sent.Add(int64(count))
	r.hasLostClient = err != nil
	return count, err
}

func (r *reply) send(contentType string, body []byte) error {
	r.header().Set("Content-Type", contentType)
	r.header().Set("Content-Length", strconv.Itoa(len(body)))
	_, err := r.Write(body)
	return err
}

func (r *reply) sendXML(value any) error {
	body, err := xml.Marshal(value)
	if err != nil {
		return err
	}
	return r.send("application/xml", append([]byte(xml.Header), body...))
}
