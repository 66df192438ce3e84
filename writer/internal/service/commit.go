package service

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/plan"
)

const maxKeyLength = 1024

// Caller is what the server knows of who sent a request.
type Caller struct {
	// Job is the id under which Status shows the request's progress.
	Job string
	// Local is set for the Unix socket, whose clients are this same user.
	Local bool
}

// Commit applies a request's mutations as one snapshot, or not at all.
func (s *Service) Commit(ctx context.Context, caller Caller, r *api.CommitRequest) (response *api.CommitResponse, err error) {
	if s.Committed != nil {
		defer func(start time.Time) { s.Committed(time.Since(start), err) }(time.Now())
	}
	ctx, unbind := s.bound(ctx)
	defer unbind()
	j, end := s.newJob(caller.Job)
	defer end()
	inputs, release := s.claimInputs(j, r)
	defer release()
	if err := cmp.Or(checkRequest(r), s.allow(ctx, caller, r.AllowData...)); err != nil {
		return nil, err
	}
	c := &committing{Service: s, request: r, job: j, digest: digest(r)}
	if response, err = c.replay(ctx); response != nil || err != nil {
		return response, err
	}
	err = s.run(ctx, request{
		job: j,
		options: plan.Options{
			Message: r.Message, Author: r.Author, IfSnapshot: r.IfSnapshot, Reopen: r.Reopen,
			Reserve: func(table, below uint64) { s.reserve(j, table, below) },
		},
		draft:  func(ctx context.Context, p *plan.Plan) error { return p.Mutate(ctx, r.Mutations, inputs) },
		commit: c.commit,
	})
	if err != nil {
		return c.refuse(ctx, s.shop.Scratch.Hide(err))
	}
	return c.response, nil
}

func checkRequest(r *api.CommitRequest) error {
	if len(r.IdempotencyKey) > maxKeyLength {
		return fault.Usage.Errorf("the idempotency key has %d bytes, over the limit of %d", len(r.IdempotencyKey), maxKeyLength)
	}
	return cmp.Or(api.CheckFileCount(len(r.Files())), plan.CheckText("message", r.Message), plan.CheckText("author", r.Author))
}

// digest is equal for two sendings of one request, whose uploads have the same bytes under other ids.
func digest(r *api.CommitRequest) []byte {
	if r.IdempotencyKey == "" {
		return nil
	}
	r = proto.CloneOf(r)
	r.Author, r.AllowData = "", nil // a retry may come from another account
	for _, file := range r.Files() {
		if source, ok := file.Source.(*api.File_Upload); ok {
			source.Upload, _, _ = strings.Cut(source.Upload, uploadSeparator)
			file.Name = ""
		}
	}
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(r) // it has been decoded, so it can be encoded
	sum := sha256.Sum256(encoded)
	return sum[:16]
}

// committing is one Commit call.
type committing struct {
	*Service
	request  *api.CommitRequest
	job      *job
	digest   []byte
	response *api.CommitResponse
}

func (c *committing) replay(ctx context.Context) (response *api.CommitResponse, err error) {
	if c.request.IdempotencyKey == "" {
		return nil, nil
	}
	err = c.Read(ctx, func(current *catalog.Catalog) error {
		response, err = c.recorded(ctx, current)
		return err
	})
	return response, err
}

// recorded returns the answer that the request got before, if it has been made before.
func (c *committing) recorded(ctx context.Context, current *catalog.Catalog) (*api.CommitResponse, error) {
	key := c.request.IdempotencyKey
	if key == "" {
		return nil, nil
	}
	receipt, err := current.Receipt(ctx, key)
	if err != nil || receipt == nil || c.Now().Sub(time.UnixMicro(receipt.Micros)) > catalog.ReceiptLife {
		return nil, err
	}
	response := &api.CommitResponse{}
	if err := proto.Unmarshal(receipt.Response, response); err != nil {
		return nil, err
	}
	if !bytes.Equal(receipt.Digest, c.digest) {
		return nil, fault.Conflict.Errorf("the idempotency key %q was used for another request, which gave snapshot %d; use a new key", key, response.Snapshot)
	}
	response.Replayed = true
	return response, nil
}

func (c *committing) commit(ctx context.Context, p *plan.Plan) error {
	c.markKey(1)
	return c.await(ctx, &submission{settled: func() { c.markKey(-1) }, change: func(ctx context.Context, txn *catalog.Txn) (err error) {
		if c.response, err = c.recorded(ctx, &txn.Catalog); c.response != nil || err != nil {
			return err
		}
		now := c.Now().UnixMicro()
		result, err := p.Apply(ctx, txn, now)
		if err != nil {
			return err
		}
		c.response = &api.CommitResponse{Snapshot: result.Snapshot, Committed: result.Committed, Oldest: txn.Head.Oldest}
		for _, change := range result.Changes {
			c.response.Changes = append(c.response.Changes, &api.TableChange{
				Schema: change.Schema, Name: change.Name, Operations: change.Operations,
				RowsInserted: change.RowsInserted, RowsDeleted: change.RowsDeleted, FilesAdded: change.FilesAdded, FilesRemoved: change.FilesRemoved,
			})
		}
		if key := c.request.IdempotencyKey; key != "" {
			receipt := &records.Receipt{Digest: c.digest, Micros: now}
			receipt.Response, err = proto.Marshal(c.response)
			txn.SetReceipt(key, receipt)
		}
		c.response.Notices = c.job.Notices() // not in the receipt: they may quote a row
		return err
	}})
}

// markKey counts the commits with the request's key whose fate is still open, and returns how many there are.
func (c *committing) markKey(change int) int {
	key := c.request.IdempotencyKey
	if key == "" {
		return 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.keys[key] += change; c.keys[key] == 0 {
		delete(c.keys, key)
	}
	return c.keys[key]
}

// refuse makes sure that a refusal is true of the root as it is, and of every sending of the request.
func (c *committing) refuse(ctx context.Context, refusal error) (*api.CommitResponse, error) {
	kind := fault.KindOf(refusal)
	if kind == fault.Unknown {
		return nil, refusal
	}
	open := c.markKey(0) > 0
	if response, _ := c.replay(ctx); response != nil {
		return response, nil
	}
	if open {
		return nil, fault.Unknown.Errorf("an earlier request with this idempotency key may still land: %s", refusal.Error())
	}
	if kind == fault.NotFound || kind == fault.Conflict || kind == fault.Invalid {
		ctx, cancel := context.WithTimeout(ctx, c.Places.Root.Patience)
		defer cancel()
		if err := c.log.Confirm(ctx); err != nil {
			return nil, err
		}
	}
	return nil, cmp.Or(context.Cause(c.life), refusal)
}
