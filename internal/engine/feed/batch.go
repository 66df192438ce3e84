package feed

import "github.com/rlfs/rlfs/internal/engine"

// Each batch costs a query, so small pieces are put together, up to these bounds.
const (
	batchRows   = 500_000
	batchPieces = 64
)

// next waits for a piece, and returns it in a batch with those after it that are ready too.
func (p *pass) next() (*engine.Batch, error) {
	p.taking.Lock()
	defer p.taking.Unlock()

	served := p.window.ask(p.taken)
	first := p.receive()
	served()
	if first == nil {
		return nil, nil
	}
	<-first.done
	if first.err != nil {
		p.peeked = first // so that no other reader goes on past it
		return nil, p.in.blame(first.err)
	}

	taken := []*piece{first}
	rows := first.rows
	room := first.room
	for rows < batchRows && len(taken) < batchPieces && room < p.window.size/8 {
		more := p.receiveIfReady()
		if more == nil {
			break
		}
		taken = append(taken, more)
		rows += more.rows
		room += more.room
	}

	p.taken += len(taken)
	return p.batchOf(taken), nil
}

func (p *pass) batchOf(pieces []*piece) *engine.Batch {
	batch := &engine.Batch{}
	for _, taken := range pieces {
		batch.Paths = append(batch.Paths, taken.path)
		batch.Rows += taken.rows
	}

	batch.Release = func() {
		for _, taken := range pieces {
			discard(taken.path)
			p.window.release(taken.room)
		}
	}
	return batch
}

// receive returns the next piece, which may not be done, or nil at the end.
func (p *pass) receive() *piece {
	received := p.peeked
	p.peeked = nil
	if received != nil {
		return received
	}
	return <-p.pieces
}

// receiveIfReady returns the next piece if it has been copied, and otherwise nil.
func (p *pass) receiveIfReady() *piece {
	if p.peeked == nil {
		select {
		case p.peeked = <-p.pieces:
		default:
		}
	}
	if p.peeked == nil || !p.peeked.isCopied() {
		return nil
	}
	return p.receive()
}

func (p *piece) isCopied() bool {
	select {
	case <-p.done:
		return p.err == nil
	default:
		return false
	}
}
