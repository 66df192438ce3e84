package service

import (
	"bytes"
	"context"
	"crypto/sha256"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// requestKey is a request's idempotency key, whose name is empty if it has none.
//
// A commit with a key leaves a receipt, which holds its answer. The receipt is in the same entry of the
// log as the commit. One kept in memory would be lost in just the crashes that make clients retry.
type requestKey struct {
	name string
	// digest tells a second sending of the request from another request with the same name.
	digest []byte
}

func keyOf(r *api.CommitRequest) requestKey {
	if r.IdempotencyKey == "" || r.DryRun {
		return requestKey{}
	}
	return requestKey{name: r.IdempotencyKey, digest: digest(r)}
}

// digest is equal for two sendings of one request, whose uploads have the same bytes under other ids.
func digest(r *api.CommitRequest) []byte {
	r = proto.CloneOf(r)
	r.Author = "" // a retry may come from another account
	r.AllowData = nil
	for _, file := range r.Files() {
		if source, ok := file.Source.(*api.File_Upload); ok {
			source.Upload = contentHash(source.Upload)
			file.Name = ""
		}
	}

	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(r) // it has been decoded, so it can be encoded
	sum := sha256.Sum256(encoded)
	return sum[:16]
}

// recall returns the answer in the key's receipt, or nil if there is none or it has expired.
func (k requestKey) recall(ctx context.Context, current *catalog.Catalog, now time.Time) (*api.CommitResponse, error) {
	if k.name == "" {
		return nil, nil
	}
	receipt, err := current.Receipt(ctx, k.name)
	if err != nil {
		return nil, err
	}
	if receipt == nil || now.Sub(time.UnixMicro(receipt.Micros)) > catalog.ReceiptLife {
		return nil, nil
	}

	response := &api.CommitResponse{}
	if err := proto.Unmarshal(receipt.Response, response); err != nil {
		return nil, err
	}
	if !bytes.Equal(receipt.Digest, k.digest) {
		return nil, fault.Conflict.Errorf("the idempotency key %q was used for another request, which gave snapshot %d; use a new key",
			k.name, response.Snapshot)
	}
	response.Replayed = true
	return response, nil
}

// record adds the key's receipt to a commit.
func (k requestKey) record(txn *catalog.Txn, response *api.CommitResponse, now time.Time) error {
	if k.name == "" {
		return nil
	}
	encoded, err := proto.Marshal(response)
	if err != nil {
		return err
	}
	txn.SetReceipt(k.name, &records.Receipt{Digest: k.digest, Micros: now.UnixMicro(), Response: encoded})
	return nil
}

// openKeys counts, by idempotency key, the commits that have been submitted and whose fate is still open.
// Its zero value is empty. It ignores the empty key.
type openKeys struct {
	mu     sync.Mutex
	counts map[string]int
}

func (o *openKeys) add(key string) {
	if key == "" {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()

	if o.counts == nil {
		o.counts = map[string]int{}
	}
	o.counts[key]++
}

func (o *openKeys) remove(key string) {
	o.mu.Lock()
	defer o.mu.Unlock()

	if o.counts[key] > 1 {
		o.counts[key]--
	} else {
		delete(o.counts, key)
	}
}

func (o *openKeys) has(key string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.counts[key] > 0
}
