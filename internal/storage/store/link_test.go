package store

import (
	"bytes"
	"io"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rlfs/rlfs/test/assert"
)

// reply has a meter see a reply that begins and ends so many milliseconds after its request.
func reply(m *meter, length int64, begins, ends int) {
	sent := time.Now()
	time.Sleep(time.Duration(begins) * time.Millisecond)
	body := m.watch(sent, length, bytes.NewReader(make([]byte, length)))
	time.Sleep(time.Duration(ends-begins) * time.Millisecond)
	assert.Must(io.ReadFull(body, make([]byte, length)))
}

func TestWhatRepliesShowOfALink(t *testing.T) {
	const delay = 30 * time.Millisecond
	for _, test := range []struct {
		name    string
		replies func(m *meter)
		want    Link
	}{
		{"none", func(*meter) {}, Link{}},
		{"a short one", func(m *meter) { reply(m, 100, 30, 30) }, Link{Latency: delay, Delay: delay}},
		{"a long one", func(m *meter) { reply(m, 1e6, 30, 70) }, Link{Latency: delay, Delay: delay, Bandwidth: 25e6}},
		{"two at once", func(m *meter) {
			var both sync.WaitGroup
			both.Go(func() { reply(m, 1e6, 30, 100) })
			both.Go(func() { reply(m, 1e6, 30, 110) })
			both.Wait()
		}, Link{Latency: delay, Delay: delay, Bandwidth: 25e6}},
		{"two with a pause between", func(m *meter) {
			reply(m, 1e6, 30, 70)
			time.Sleep(time.Second)
			reply(m, 1e6, 30, 70)
		}, Link{Latency: delay, Delay: delay, Bandwidth: 25e6}},
		{"one that a proxy held back whole", func(m *meter) {
			reply(m, 100, 30, 30)
			reply(m, 1e6, 70, 70)
		}, Link{Latency: 50 * time.Millisecond, Delay: delay, Bandwidth: 25e6}},
		{"one long ago", func(m *meter) {
			reply(m, 1e6, 30, 70)
			time.Sleep(2 * linkLife)
		}, Link{Latency: delay, Delay: delay}},
		{"a queued one, as a period ends", func(m *meter) {
			reply(m, 100, 30, 30)
			time.Sleep(linkLife)
			reply(m, 100, 90, 90)
		}, Link{Latency: 60 * time.Millisecond, Delay: delay}},
		{"another link, later", func(m *meter) {
			reply(m, 1e6, 10, 11)
			time.Sleep(2 * linkLife)
			reply(m, 1e6, 50, 150)
		}, Link{Latency: delay, Delay: 50 * time.Millisecond, Bandwidth: 10e6}},
	} {
		synctest.Test(t, func(t *testing.T) {
			var m meter
			test.replies(&m)
			assert.Equal(t, test.name, m.link(), test.want)
		})
	}
}
