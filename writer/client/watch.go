package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"connectrpc.com/connect"

	"github.com/rlfs/rlfs/api"
)

// silence is how long a writer may fail to answer Status before a call to it is given up.
const silence = 30 * time.Second

var errSilent = fmt.Errorf("it has been silent for %s", silence)

type method[Request, Response any] = func(context.Context, *connect.Request[Request]) (*connect.Response[Response], error)

// call makes a call that may take long, and gives it up if the writer stops answering altogether.
func call[Request, Response any](ctx context.Context, c *Client, send method[Request, Response], message *Request) (*Response, error) {
	job := rand.Text()
	request := connect.NewRequest(message)
	request.Header().Set(api.JobHeader, job)
	ctx, stop := c.watch(ctx, job)
	defer stop()

	response, err := send(ctx, request)
	if err != nil {
		return nil, c.explainWithin(ctx, err)
	}
	return response.Msg, nil
}

// watch polls the writer, for the progress of a job and for signs of life, until it is stopped. It returns
// a context that ends if the writer falls silent. A call that is over within one interval costs no poll.
func (c *Client) watch(ctx context.Context, job string) (_ context.Context, stop func()) {
	interval := 5 * time.Second
	if c.options.Progress != nil {
		interval = 200 * time.Millisecond
	}

	ctx, cancel := context.WithCancelCause(ctx)
	done := make(chan struct{})
	timer := time.AfterFunc(interval, func() {
		defer close(done)
		cancel(c.keepPolling(ctx, job, interval))
	})
	return ctx, func() {
		cancel(nil)
		neverBegan := timer.Stop()
		if !neverBegan {
			<-done
		}
	}
}

// keepPolling returns nil when ctx ends, or an error once the writer has fallen silent.
func (c *Client) keepPolling(ctx context.Context, job string, interval time.Duration) error {
	ticks := time.Tick(interval)
	for ctx.Err() == nil {
		if err := c.poll(ctx, job); err != nil {
			return err
		}
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
	return nil
}

func (c *Client) poll(ctx context.Context, job string) error {
	ctx, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	status, _ := c.Status(ctx) // a writer that is stopping refuses this, and still finishes the call
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errSilent
	}
	if c.options.Progress == nil {
		return nil
	}

	for _, running := range status.GetJobs() {
		if running.Id == job && running.Total > 0 {
			c.options.Progress(running.Step, running.Done, running.Total)
		}
	}
	return nil
}
