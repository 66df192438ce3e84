package client

import (
	"context"
	"errors"
	"fmt"
	"io"

	"connectrpc.com/connect"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

type captureStream = connect.BidiStreamForClient[api.CaptureRequest, api.CaptureResponse]

// Capture streams a feed into a table until the feed ends. It calls respond with the position to go
// on from, and then with each acknowledgement and each batch of rejects. If it fails, it may return
// while a read of the feed is still under way.
func (c *Client) Capture(ctx context.Context, options *api.CaptureOptions, feed io.Reader, respond func(*api.CaptureResponse) error) error {
	ctx, stop := c.watch(ctx, "")
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	stream := api.NewWriterServiceClient(c.streams, c.base).Capture(ctx)
	err := stream.Send(&api.CaptureRequest{Options: options})
	if err != nil && !errors.Is(err, io.EOF) { // after io.EOF, Receive has the reason
		return c.explainWithin(ctx, err)
	}
	go func() {
		if err := sendFeed(stream, feed); err != nil {
			cancel(fmt.Errorf("the feed cannot be read: %w", err))
		}
	}()
	return c.receiveAcks(ctx, stream, respond)
}

// sendFeed fails only if the feed does. If the stream fails it just stops, since Receive has the reason.
func sendFeed(stream *captureStream, feed io.Reader) error {
	buffer := make([]byte, 256<<10)
	for {
		n, readErr := feed.Read(buffer)
		if n > 0 {
			if err := stream.Send(&api.CaptureRequest{Data: buffer[:n]}); err != nil {
				return nil
			}
		}
		if errors.Is(readErr, io.EOF) {
			_ = stream.CloseRequest()
			return nil
		}
		if readErr != nil {
			return readErr
		}
	}
}

func (c *Client) receiveAcks(ctx context.Context, stream *captureStream, respond func(*api.CaptureResponse) error) error {
	started := false
	for {
		response, err := stream.Receive()
		if isCleanEnd(err) {
			return nil
		}
		if err != nil {
			err = c.explainWithin(ctx, err)
			// Rows do not wait for the first response, so a stream that is given up before it may have sent some.
			wasCutOff := started && errors.Is(err, errUnanswered)
			if wasCutOff || errors.Is(err, errGivenUp) {
				return fault.Unknown.Errorf("%w; a batch that was not acknowledged may have landed, and replaying the feed is safe only with the same ‹producer›", err)
			}
			return err
		}

		started = true
		if err := respond(response); err != nil {
			return err
		}
	}
}

// isCleanEnd tells the end of a stream from a message that was cut short, and from an error that the writer sent.
func isCleanEnd(err error) bool {
	return errors.Is(err, io.EOF) && connect.CodeOf(err) == connect.CodeUnknown && !connect.IsWireError(err)
}
