package rig

import (
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// A reply takes its turn on a link for so many bytes at a time, so that replies share it as TCP's streams do.
	linkTurn = 16 << 10
	// linkSlack is how much idle time a link makes up for, since a sleeper always wakes a little late.
	linkSlack = 2 * time.Millisecond
)

// link is a bottleneck that the bodies of replies share. A nil one has no limit.
type link struct {
	bitsPerSecond int64

	mu sync.Mutex
	// freeAt is when all that the link has accepted will have crossed it.
	freeAt time.Time
}

func newLink(bitsPerSecond int64) *link {
	if bitsPerSecond == 0 {
		return nil
	}
	return &link{bitsPerSecond: bitsPerSecond}
}

// carry returns a writer whose bytes cross the link.
func (l *link) carry(w http.ResponseWriter) http.ResponseWriter {
	if l == nil {
		return w
	}
	return pacedWriter{ResponseWriter: w, link: l}
}

// accept queues some bytes, and returns when they will have crossed.
func (l *link) accept(bytes int) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()

	earliest := time.Now().Add(-linkSlack)
	if l.freeAt.Before(earliest) {
		l.freeAt = earliest
	}
	l.freeAt = l.freeAt.Add(time.Duration(8*bytes) * time.Second / time.Duration(l.bitsPerSecond))
	return l.freeAt
}

type pacedWriter struct {
	http.ResponseWriter
	link *link
}

func (w pacedWriter) Write(p []byte) (written int, err error) {
	for turn := range slices.Chunk(p, linkTurn) {
		time.Sleep(time.Until(w.link.accept(len(turn))))

		n, err := w.ResponseWriter.Write(turn)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (w pacedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
