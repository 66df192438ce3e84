package client

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Commit applies a request. It first uploads the files, and the folders, that the request names by path.
// If the request has no idempotency key, Commit gives it one.
func (c *Client) Commit(ctx context.Context, request *api.CommitRequest) (*api.CommitResponse, error) {
	if request.IdempotencyKey == "" {
		request.IdempotencyKey = newIdempotencyKey()
	}
	sent, notices, err := c.uploadPaths(ctx, request)
	if err != nil {
		return nil, err
	}
	if err := checkSendable(sent); err != nil {
		return nil, err
	}

	response, err := call(ctx, c, c.service.Commit, sent)
	if mayHaveLanded(err) {
		return nil, fault.Unknown.Errorf("%w; to find out, retry with ‹idempotency_key› %q", err, request.IdempotencyKey)
	}
	if err != nil {
		return nil, err
	}
	response.Notices = append(notices, response.Notices...)
	return response, nil
}

// newIdempotencyKey starts with the time. New keys then sort last, in a part of the catalog that the writer has in memory.
func newIdempotencyKey() string {
	return fmt.Sprintf("~%x-%s", time.Now().UnixMilli(), strings.ToLower(rand.Text()[:12]))
}

// checkSendable refuses a request that would fail on its way, which would leave its outcome unknown.
func checkSendable(request *api.CommitRequest) error {
	encoded, err := proto.Marshal(request)
	if err != nil {
		return fault.Usage.Errorf("the request has text that is not UTF-8")
	}
	if len(encoded) > api.MaxCommitBytes {
		return fault.Invalid.Errorf("the request has %d bytes, over the limit of 64 MiB for one commit; split it, or upload the files that it holds", len(encoded))
	}
	return nil
}
