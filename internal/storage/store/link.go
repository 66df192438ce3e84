package store

import (
	"io"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// latencySamples is about how many of the last replies the usual latency is an average of.
	latencySamples = 16
	// A reply shorter than telling arrives too quickly to say anything of the bandwidth.
	telling = 32 << 10
	// The bandwidth is known once enoughBytes have been timed, and is that of about the last recentBytes.
	enoughBytes = 256 << 10
	recentBytes = 8 << 20
	// linkLife is how long a measure holds without another.
	linkLife = time.Minute
)

// Link is what the replies to a store's reads have shown of the way to it. What is zero is not known.
type Link struct {
	// Latency is the usual time until a reply begins, and Delay the shortest of late, when nothing was queued before it.
	Latency, Delay time.Duration
	// Bandwidth is the bytes a second that replies get, all together. The link may have room for more.
	Bandwidth float64
}

// BytesIn is how much the link carries in some time.
func (l Link) BytesIn(d time.Duration) int64 { return int64(l.Bandwidth * d.Seconds()) }

// Link returns what is known of the way to the store.
func (s *Store) Link() Link { return s.meter.link() }

// Link returns that of the store, among a root's own and its allowed prefixes, from which the most bytes were asked.
func (p *Places) Link() Link {
	p.mu.Lock()
	defer p.mu.Unlock()

	busiest := p.Root
	for _, allowed := range p.allowed {
		if allowed.meter.asked.Load() > busiest.meter.asked.Load() {
			busiest = allowed
		}
	}
	return busiest.Link()
}

// meter measures a link.
//
// Bandwidth is bytes over the time in which some were due. Those of a request are due from one Delay after it was sent.
// So a reply of 1 MB that ends 70 ms after its request, on a link with a Delay of 30 ms, shows 25 MB a second, and so do two
// that were sent together and end after 110 ms. Time in which nothing was asked for does not count.
type meter struct {
	asked atomic.Int64

	mu      sync.Mutex
	replies int64
	latency time.Duration
	// delay is the shortest latency of this period, which began at since, and of the one before. That of this one alone is shortest.
	delay, shortest time.Duration
	since           time.Time

	// bytes have arrived in busy. Both are halved now and then, so that old ones fade.
	bytes       int64
	busy        time.Duration
	lastArrival time.Time
}

func (m *meter) link() Link {
	m.mu.Lock()
	defer m.mu.Unlock()

	link := Link{Latency: m.latency, Delay: m.delay}
	isCurrent := time.Since(m.lastArrival) < linkLife
	if m.bytes >= enoughBytes && isCurrent {
		link.Bandwidth = float64(m.bytes) / max(m.busy, time.Microsecond).Seconds()
	}
	return link
}

// watch notes that a reply of some length has begun, and returns its body, which it times.
func (m *meter) watch(sent time.Time, length int64, body io.Reader) io.Reader {
	m.asked.Add(max(length, 0))
	m.mu.Lock()
	defer m.mu.Unlock()

	latency := time.Since(sent)
	m.replies++
	m.latency += (latency - m.latency) / time.Duration(min(m.replies, latencySamples))
	m.noteDelay(latency)

	if length < telling {
		return body
	}
	return timedBody{body: body, meter: m, sent: sent}
}

// noteDelay never goes by one reply alone while there are others, since that one may have been queued. The caller holds m.mu.
func (m *meter) noteDelay(latency time.Duration) {
	if age := time.Since(m.since); age > linkLife {
		m.delay = m.shortest
		if age > 2*linkLife {
			m.delay = latency
		}
		m.shortest = latency
		m.since = time.Now()
	}
	m.shortest = min(m.shortest, latency)
	m.delay = min(m.delay, latency)
}

func (m *meter) arrived(sent time.Time, bytes int) {
	m.mu.Lock()
	defer m.mu.Unlock()

	sinceLast := time.Since(m.lastArrival)
	if sinceLast > linkLife {
		m.bytes = 0
		m.busy = 0
	}
	sinceDue := time.Since(sent) - m.delay
	m.busy += max(min(sinceLast, sinceDue), 0)
	m.bytes += int64(bytes)
	m.lastArrival = time.Now()

	if m.bytes > recentBytes {
		m.bytes /= 2
		m.busy /= 2
	}
}

type timedBody struct {
	body  io.Reader
	meter *meter
	sent  time.Time
}

func (b timedBody) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	b.meter.arrived(b.sent, n)
	return n, err
}
