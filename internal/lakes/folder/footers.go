package folder

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// summary is what is remembered of a footer.
type summary struct {
	shape *shape
	rows  int64
}

// readFile is a file whose footer has been read.
type readFile struct {
	file
	summary
	location store.Location
	// seen is set only by the Open that read the footer. Later ones seldom need the file again, and a mount would
	// otherwise keep the footers of every table that it has shown.
	seen *lakes.Seen
}

func (l *lake) knownFooters() map[identity]summary {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.footers
}

// readFooters reads those that are new, and forgets those of the files that have gone.
func (l *lake) readFooters(ctx context.Context, files []file) ([]readFile, error) {
	known := l.knownFooters()
	r := newFooterReader(l.objects, l.access.Memory/4, known)
	read := make([]readFile, len(files))
	var missing []*readFile
	for i, f := range files {
		read[i] = readFile{file: f, summary: known[f.identity], location: l.objects.Location.Join(f.key)}
		if read[i].shape == nil {
			missing = append(missing, &read[i])
		}
	}

	err := l.access.Each(ctx, "reading footers", len(missing), func(ctx context.Context, i int) error {
		return r.read(ctx, missing[i])
	})
	l.remember(read) // after a failure too, so that one damaged file does not have the others read again and again
	if err != nil {
		return nil, err
	}
	return read, nil
}

func (l *lake) remember(read []readFile) {
	footers := make(map[identity]summary, len(read))
	for _, f := range read {
		if f.shape != nil {
			footers[f.identity] = f.summary
		}
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	l.footers = footers
}

// footerReader reads the footers for one Open. It is safe for concurrent use.
type footerReader struct {
	objects *store.Store
	// room is how many bytes of footers may be handed on, and kept how many have been offered.
	room int64
	kept atomic.Int64
	// longest is the size of the longest footer so far, or near it.
	longest atomic.Int64
	// shapes has each shape once, by its spelling.
	shapes sync.Map
}

// newFooterReader starts with the shapes that are known. Otherwise each file that came alone would have a shape
// of its own, and every later Open would unite them all again.
func newFooterReader(objects *store.Store, room int64, known map[identity]summary) *footerReader {
	r := &footerReader{objects: objects, room: room}
	isStored := map[*shape]bool{}
	for _, earlier := range known {
		if !isStored[earlier.shape] {
			isStored[earlier.shape] = true
			r.shapes.Store(earlier.shape.spelling(), earlier.shape)
		}
	}
	return r
}

func (r *footerReader) read(ctx context.Context, f *readFile) error {
	end := &fileEnd{ctx: ctx, objects: r.objects, identity: f.identity, guess: r.guess(f.size)}
	parsed, err := footer.Read(end, f.size)
	if err != nil {
		return f.blame(err)
	}
	r.longest.Store(max(r.longest.Load(), parsed.Size))

	found, err := shapeOf(parsed, f.constants)
	if err != nil {
		return f.blame(err)
	}
	shared, _ := r.shapes.LoadOrStore(found.spelling(), found)
	f.summary = summary{shape: shared.(*shape), rows: parsed.Rows}

	f.seen = r.handOn(end, parsed.Size)
	return nil
}

// handOn returns nil once there is no more room. While there is plenty, a small file goes whole, which spares its first reader a request.
func (r *footerReader) handOn(end *fileEnd, footerSize int64) *lakes.Seen {
	tail := end.tail
	goesWhole := end.size <= smallFile && r.kept.Load() < r.room/2
	if !goesWhole {
		tail = bytes.Clone(tail[int64(len(tail))-footerSize:])
	}

	if r.kept.Add(int64(len(tail))) > r.room {
		return nil
	}
	return &lakes.Seen{Object: end.info, Tail: tail}
}

// smallFile is the size up to which a file is fetched whole.
const smallFile = 128 << 10

// guess is how many of a file's last bytes are likely to hold its footer. A table's footers are much alike.
func (r *footerReader) guess(size int64) int64 {
	const first, least, most = 64 << 10, 8 << 10, 4 << 20
	if size <= smallFile {
		return size
	}
	longest := r.longest.Load()
	if longest == 0 {
		return first
	}
	return min(max(2*longest, least), most)
}

func (f *readFile) blame(err error) error {
	if fault.Invalid.Is(err) {
		return fmt.Errorf("%s: %w", f.location, err)
	}
	return err
}

// fileEnd reads a listed file from some place to its end, and fetches each byte once.
type fileEnd struct {
	ctx     context.Context
	objects *store.Store
	identity
	guess int64

	tail []byte
	info store.Info
}

func (e *fileEnd) ReadAt(p []byte, offset int64) (int, error) {
	if e.tail == nil {
		e.tail = make([]byte, min(e.guess, e.size))
		if err := e.fetch(e.tail, e.start()); err != nil {
			return 0, err
		}
	}

	isApart := offset+int64(len(p)) < e.start()
	if isApart { // the file's first bytes, which say why it has no footer
		return len(p), e.fetch(p, offset)
	}
	if offset < e.start() {
		before := make([]byte, e.start()-offset)
		if err := e.fetch(before, offset); err != nil {
			return 0, err
		}
		e.tail = append(before, e.tail...)
	}
	return copy(p, e.tail[offset-e.start():]), nil
}

func (e *fileEnd) start() int64 { return e.size - int64(len(e.tail)) }

// fetch fails with no kind if the file has changed, since the next look will mend that.
func (e *fileEnd) fetch(p []byte, offset int64) error {
	info, err := e.objects.ReadInto(e.ctx, e.key, offset, p)
	if err != nil && !hasChanged(err) {
		return err
	}
	if errors.Is(err, store.ErrNotFound) && e.objects.Location.IsLocal() {
		return fmt.Errorf("%s changed or went while its folder was read, or is a link to nothing; try again, or remove the link", e.objects.Location.Join(e.key))
	}
	if err != nil || info.Size != e.size || info.Version != e.version {
		return fmt.Errorf("%s changed or went while its folder was read; try again", e.objects.Location.Join(e.key))
	}
	e.info = info
	return nil
}
