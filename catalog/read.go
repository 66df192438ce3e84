package catalog

import (
	"context"
	"iter"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/storage/lsm"
)

// keySpace is a sorted map.
type keySpace interface {
	Get(ctx context.Context, key string) (value []byte, found bool, err error)
	// Scan walks the keys from one up to, but not including, another.
	Scan(ctx context.Context, from, end string) cursor
}

// cursor walks keys as an lsm.Iterator does.
type cursor interface {
	Next() bool
	Seek(key string)
	Key() string
	Value() []byte
	Err() error
}

// mainKeys are a state's keys as they are stored.
type mainKeys struct{ *State }

func (m mainKeys) Scan(ctx context.Context, from, end string) cursor {
	return m.State.Scan(ctx, from, end)
}

// record is a pointer to the protobuf message R.
type record[R any] interface {
	*R
	proto.Message
}

func decode[R any, P record[R]](key string, value []byte) (P, error) {
	message := P(new(R))
	if err := proto.Unmarshal(value, message); err != nil {
		return nil, damaged("the record at key %q cannot be decoded", key)
	}
	return message, nil
}

// get returns nil if there is no such key.
func get[R any, P record[R]](ctx context.Context, kv keySpace, key string) (P, error) {
	value, found, err := kv.Get(ctx, key)
	if err != nil || !found {
		return nil, err
	}
	return decode[R, P](key, value)
}

// has reports whether there is a key.
func (c *Catalog) has(ctx context.Context, key string) (bool, error) {
	_, found, err := c.kv.Get(ctx, key)
	return found, err
}

// under walks the keys that start with a prefix.
func (c *Catalog) under(ctx context.Context, prefix string) cursor {
	return c.kv.Scan(ctx, prefix, lsm.PrefixEnd(prefix))
}

// keyed is a record with what follows the scanned prefix in its key.
type keyed[P any] struct {
	suffix string
	record P
}

// scan yields the records under a prefix, from the given suffix on. An error is the last thing that it yields.
func scan[R any, P record[R]](ctx context.Context, kv keySpace, prefix, from string) iter.Seq2[keyed[P], error] {
	return func(yield func(keyed[P], error) bool) {
		it := kv.Scan(ctx, prefix+from, lsm.PrefixEnd(prefix))
		for it.Next() {
			message, err := decode[R, P](it.Key(), it.Value())
			if err != nil {
				yield(keyed[P]{}, err)
				return
			}
			if !yield(keyed[P]{suffix: it.Key()[len(prefix):], record: message}, nil) {
				return
			}
		}

		if it.Err() != nil {
			yield(keyed[P]{}, it.Err())
		}
	}
}

// first returns the first record that scan would yield, or a nil one.
func first[R any, P record[R]](ctx context.Context, kv keySpace, prefix, from string) (keyed[P], error) {
	for item, err := range scan[R, P](ctx, kv, prefix, from) {
		return item, err
	}
	return keyed[P]{}, nil
}

// numberList is count numbers that ascend. It saves copying them out of the slice that holds them.
type numberList struct {
	count int
	at    func(i int) uint64
}

// stepsWorthASeek is how many keys each steps over before it jumps instead.
const stepsWorthASeek = 64

// each calls visit with the record at prefix+number, for each number, or with nil if there is none. It makes
// one scan, which reads ahead where the numbers are close, and jumps where they are not.
func each[R any, P record[R]](ctx context.Context, kv keySpace, prefix string, numbers numberList, visit func(int, P) error) error {
	if numbers.count == 0 {
		return nil
	}
	firstKey := prefix + ascending(numbers.at(0))
	lastKey := prefix + ascending(numbers.at(numbers.count-1))
	it := kv.Scan(ctx, firstKey, lastKey+"\x00")

	more := it.Next()
	for i := range numbers.count {
		key := prefix + ascending(numbers.at(i))
		for steps := 0; more && it.Key() < key; steps++ {
			if steps == stepsWorthASeek {
				it.Seek(key)
			}
			more = it.Next()
		}
		if it.Err() != nil {
			return it.Err()
		}

		var message P
		if more && it.Key() == key {
			var err error
			message, err = decode[R, P](key, it.Value())
			if err != nil {
				return err
			}
		}
		if err := visit(i, message); err != nil {
			return err
		}
	}
	return nil
}
