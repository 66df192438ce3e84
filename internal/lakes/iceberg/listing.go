package iceberg

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// naming is a way to number metadata files.
type naming int

const (
	byCatalog naming = iota // 00012-<uuid>.metadata.json
	byHadoop                // v12.metadata.json
)

// prefix is what the keys with a number, and no others, start with.
func (n naming) prefix(number int64) string {
	if n == byHadoop {
		return fmt.Sprintf("%sv%d.", metadataFolder, number)
	}
	return fmt.Sprintf("%s%05d-", metadataFolder, number)
}

// bounds are a text before all the keys of this naming, and one after them.
func (n naming) bounds() (before, after string) {
	if n == byHadoop {
		return metadataFolder + "v", metadataFolder + "v:"
	}
	return metadataFolder + "0", metadataFolder + ":"
}

func (n naming) numberOf(key string) (int64, bool) {
	if _, isMetadata := metadataStem(key); !isMetadata {
		return 0, false
	}

	name := strings.TrimPrefix(strings.TrimPrefix(key, metadataFolder), "v")
	digits := name[:len(name)-len(strings.TrimLeft(name, "0123456789"))]
	number, err := strconv.ParseUint(digits, 10, 31)
	isTemporary := n == byCatalog && len(digits) == firstPartOfUUID
	return int64(number), err == nil && !isTemporary && strings.HasPrefix(key, n.prefix(int64(number)))
}

const (
	// firstPartOfUUID is how many characters come before the first dash. A Hadoop table's file is first
	// written under a UUID, which may happen to start with digits alone.
	firstPartOfUUID = 8

	pageSize   = 1000
	glanceSize = 16
)

// listing is what has been seen of a table's numbered metadata files. Their folder also has every manifest, and
// may be far too large to list, so only some pages of it are read.
type listing struct {
	objects *store.Store
	naming  naming

	files map[int64][]store.Info
	// highest is the highest number in files.
	highest int64
	// spans are the ranges of keys that have been seen in full.
	spans []span
	// newest is the time of the last object of any kind.
	newest time.Time

	// cursor is how far readOn has come, and isWhole is set once that is past all the files.
	cursor  string
	isWhole bool
}

// span is the keys after one, up to and including another.
type span struct{ after, last string }

// pastAll sorts after any character of a name.
const pastAll = "\xff"

func newListing(objects *store.Store, n naming) *listing {
	start, _ := n.bounds()
	return &listing{objects: objects, naming: n, files: map[int64][]store.Info{}, cursor: start}
}

// read takes in a page, and returns the key up to which it reached.
func (l *listing) read(ctx context.Context, after string, size int) (string, error) {
	page, err := l.objects.List(ctx, metadataFolder, after, size)
	if err != nil {
		return "", err
	}
	for _, object := range page {
		l.add(object)
	}

	last := pastAll
	if len(page) == size {
		last = page[size-1].Key
	}
	l.spans = append(l.spans, span{after: after, last: last})
	return last, nil
}

func (l *listing) add(object store.Info) {
	if object.Modified.After(l.newest) {
		l.newest = object.Modified
	}
	number, isNumbered := l.naming.numberOf(object.Key)
	if !isNumbered {
		return
	}

	at, isKnown := slices.BinarySearchFunc(l.files[number], object.Key, func(file store.Info, key string) int {
		return strings.Compare(file.Key, key)
	})
	if !isKnown {
		l.files[number] = slices.Insert(l.files[number], at, object)
	}
	l.highest = max(l.highest, number)
}

// knows reports whether all the files with a number, if there are any, have been seen.
func (l *listing) knows(number int64) bool {
	prefix := l.naming.prefix(number)
	covers := func(s span) bool { return s.after <= prefix && prefix+pastAll <= s.last }
	return l.isWhole || slices.ContainsFunc(l.spans, covers)
}

// glance makes sure of the files with a few numbers, with small requests.
func (l *listing) glance(ctx context.Context, from, to int64) error {
	for number := from; number <= to; number++ {
		for size := glanceSize; size <= pageSize && !l.knows(number); size *= 4 {
			if _, err := l.read(ctx, l.naming.prefix(number), size); err != nil {
				return err
			}
		}
	}
	return nil
}

// readOn takes in the next page from the start.
func (l *listing) readOn(ctx context.Context) error {
	last, err := l.read(ctx, l.cursor, pageSize)
	if err != nil {
		return err
	}

	_, end := l.naming.bounds()
	l.cursor = last
	l.isWhole = last >= end
	return nil
}

func (l *listing) readAll(ctx context.Context) error {
	for !l.isWhole {
		if err := l.readOn(ctx); err != nil {
			return err
		}
	}
	return nil
}

// climb finds the highest number, given that none is skipped from those seen up to it. It leaps ahead until it finds
// no file, and then halves the gap. Each page shows about 900 numbers, so a few requests cover many thousands.
func (l *listing) climb(ctx context.Context) error {
	var absent int64 = unknown
	for probes := 0; !l.knows(l.highest+1) && absent != l.highest+1; probes++ {
		from := l.nextProbe(absent, probes)
		if _, err := l.read(ctx, l.naming.prefix(from), pageSize); err != nil {
			return err
		}

		switch {
		case l.highest < from:
			absent = from
		case absent <= l.highest: // it has been written meanwhile
			absent = unknown
		}
	}
	return l.glance(ctx, l.highest, l.highest)
}

// nextProbe returns the number at which to list next, given one that is known to be too high, if any is.
func (l *listing) nextProbe(absent int64, probes int) int64 {
	switch {
	case absent != unknown:
		return l.highest + 1 + max(absent-l.highest-numbersInPage, 0)/2
	case len(l.files) < numbersInPage/2: // no page has been full of them, so the end is likely to be near
		return l.highest + 1
	case l.highest < pageSize:
		return 10 * l.highest
	case probes == 1: // a leap that fails costs several requests, so first see whether the last one only just fell short
		return l.highest + 1
	default:
		return 2 * l.highest
	}
}

// numbersInPage leaves room for the manifests that lie among the metadata files.
const numbersInPage = 800

// mayMislead reports whether the highest number that climb found may not be the present file's. The folder may hold
// two tables' files. And if a manifest is much newer than that file, there may be later files beyond a gap.
func (l *listing) mayMislead() bool {
	const longestCommit = time.Hour
	return len(l.first()) > 1 || l.newest.Sub(l.lastWritten(l.highest)) > longestCommit
}

func (l *listing) lastWritten(number int64) time.Time {
	byTime := func(a, b store.Info) int { return a.Modified.Compare(b.Modified) }
	return slices.MaxFunc(l.files[number], byTime).Modified
}

// around returns the files with a number or the next.
func (l *listing) around(number int64) []store.Info {
	return slices.Concat(l.files[number], l.files[number+1])
}

// first returns the files with which a catalog has made a table here.
func (l *listing) first() []store.Info {
	if l.naming != byCatalog {
		return nil
	}
	return l.files[0]
}
