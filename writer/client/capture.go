package client

import (
	"cmp"
	"context"
	"errors"
	"io"

	"connectrpc.com/connect"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Capture streams a feed into a table until the feed ends. It calls respond with the position to go
// on from, and then with each acknowledgement and each batch of rejects. If it fails, it may return
// while a read of the feed is still under way.
func (c *Client) Capture(ctx context.Context, options *api.CaptureOptions, feed io.Reader, respond func(*api.CaptureResponse) error) error {
	ctx, stop := c.watch(ctx, "")
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stream := api.NewWriterServiceClient(c.streams, c.base).Capture(ctx)
	if err := stream.Send(&api.CaptureRequest{Options: options}); err != nil && !errors.Is(err, io.EOF) {
		return c.explain(err)
	}
	go func() {
		buffer := make([]byte, 256<<10)
		for {
			n, err := feed.Read(buffer)
			if n > 0 && stream.Send(&api.CaptureRequest{Data: buffer[:n]}) != nil {
				return // Receive has the reason
			}
			if errors.Is(err, io.EOF) {
				_ = stream.CloseRequest() // as above
			} else if err != nil {
				cancel(err)
			}
			if err != nil {
				return
			}
		}
	}()
	for started := false; ; started = true {
		response, err := stream.Receive()
		if errors.Is(err, io.EOF) && connect.CodeOf(err) == connect.CodeUnknown && !connect.IsWireError(err) {
			return nil
		}
		if err != nil {
			if err = c.explain(cmp.Or(context.Cause(ctx), err)); started && errors.Is(err, errUnanswered) {
				return fault.Unknown.Errorf("%w; a batch that was not acknowledged may have landed, and replaying the feed is safe only with the same ‹producer›", err)
			}
			return err
		}
		if err := respond(response); err != nil {
			return err
		}
	}
}
