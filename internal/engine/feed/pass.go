package feed

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/rlfs/rlfs/internal/format/footer"
)

const (
	// atOnce is how many footers a pass reads side by side, and how many pieces it copies.
	atOnce = 32
	// mostAhead is how many pieces may wait for a reader.
	mostAhead = 256
	// mostInFlight is how much of a piece File.Save may be fetching at a time.
	mostInFlight = 32 << 20
)

// pass copies a table's pieces in order, ahead of its readers. It has three stages, and each hands its work to the
// next before that is done: openFiles reads footers, copyPieces copies, and next gives out batches. A failure waits
// its turn like any piece, so a query with one reader that stops before it is not failed by it.
type pass struct {
	ctx     context.Context
	in      *input
	columns map[int]bool
	window  *window
	// inFlight has a unit for each byte of Options.Memory.
	inFlight *semaphore.Weighted
	workers  sync.WaitGroup

	files  chan *openedFile
	pieces chan *piece
	// taking is held by the one reader that takes from pieces, and guards the rest.
	taking sync.Mutex
	// taken counts the pieces that have been given out.
	taken int
	// peeked is a piece that has been received, but was not ready for the last batch.
	peeked *piece
}

// openedFile has its edits or its error once done is closed.
type openedFile struct {
	candidate
	done  chan struct{}
	edits []footer.Edit
	err   error
}

// piece is a local copy of some row groups. It has its file or its error once done is closed.
type piece struct {
	path       string
	rows, room int64
	done       chan struct{}
	err        error
}

func startPass(ctx context.Context, in *input, columns map[int]bool, window int64) *pass {
	p := &pass{
		ctx:      ctx,
		in:       in,
		columns:  columns,
		window:   newWindow(ctx, window, in.Needs.MayStop),
		inFlight: semaphore.NewWeighted(in.options.Memory),
		files:    make(chan *openedFile, atOnce),
		pieces:   make(chan *piece, mostAhead),
	}

	opening, stopOpening := context.WithCancel(ctx)
	p.workers.Go(func() { p.openFiles(opening) })
	p.workers.Go(func() { p.copyPieces(stopOpening) })
	return p
}

func (p *pass) openFiles(ctx context.Context) {
	defer close(p.files)

	if err := p.openCandidates(ctx); err != nil {
		p.files <- &openedFile{done: closed(), err: err}
	}
}

// openCandidates waits for each file's turn before it looks for that file, since looking may go through the whole catalog.
func (p *pass) openCandidates(ctx context.Context) error {
	opened := 0
	if err := p.window.admitFile(ctx, opened); err != nil {
		return err
	}

	return p.in.eachCandidate(ctx, func(file candidate) error {
		p.files <- p.open(ctx, file)
		opened++
		return p.window.admitFile(ctx, opened)
	})
}

// open starts to read a file's footer.
func (p *pass) open(ctx context.Context, file candidate) *openedFile {
	opened := &openedFile{candidate: file, done: make(chan struct{})}
	p.workers.Go(func() {
		defer close(opened.done)
		opened.edits, opened.err = file.cut(ctx, p.columns, p.window.pieceSize())
	})
	return opened
}

func (p *pass) copyPieces(stopOpening context.CancelFunc) {
	err := p.startCopies()
	stopOpening() // or else a failure would have every later footer read at once
	if err != nil {
		p.pieces <- &piece{done: closed(), err: err}
	}
	close(p.pieces)

	for range p.files { // so that openFiles never waits for good
	}
}

func (p *pass) startCopies() error {
	started := 0
	for file := range p.files {
		<-file.done
		if file.err != nil {
			return file.err
		}
		if len(file.edits) == 0 {
			p.window.skipFile()
		}

		for _, edit := range file.edits {
			if err := p.startCopy(file.File, edit, started); err != nil {
				return err
			}
			started++
		}
	}
	return nil
}

// startCopy waits for room, on the disk and in memory.
func (p *pass) startCopy(file File, edit footer.Edit, number int) error {
	segments, made, err := edit.Apply()
	if err != nil {
		return err
	}
	copied := &piece{path: p.in.options.Dir.Name(), rows: made.Rows, room: onDisk(made.FileSize), done: make(chan struct{})}
	if err := p.window.admitPiece(p.ctx, number, copied.room); err != nil {
		return err
	}

	memory := p.in.options.Memory
	weight := min(max(made.FileSize, memory/atOnce), mostInFlight, memory)
	if err := p.inFlight.Acquire(p.ctx, weight); err != nil {
		return context.Cause(p.ctx)
	}

	p.workers.Go(func() {
		defer close(copied.done)
		defer p.inFlight.Release(weight)
		copied.err = file.Save(p.ctx, segments, copied.path)
	})
	p.pieces <- copied
	return nil
}

// close deletes the pieces that were not taken. The context must have ended.
func (p *pass) close() {
	for left := p.receive(); left != nil; left = p.receive() {
		<-left.done
		discard(left.path)
	}
	p.workers.Wait()
}

func closed() chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}
