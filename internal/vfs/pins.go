package vfs

import (
	"context"
	"maps"
	"sync"
)

// Pins hold still what can move, such as links and the head, for all the calls whose contexts carry them.
// Whatever moves notes where it stands when it is first needed, and stays there. The notes are plain text, so another
// process over the same lake can go on with them. Pins are safe for concurrent use, and nil ones hold nothing.
type Pins struct {
	mu    sync.Mutex
	notes map[string]string
}

type pinsKey struct{}

// WithPins returns a context that carries new pins, which begin with a copy of some notes.
func WithPins(ctx context.Context, notes map[string]string) context.Context {
	pins := &Pins{notes: map[string]string{}}
	maps.Copy(pins.notes, notes)
	return context.WithValue(ctx, pinsKey{}, pins)
}

// PinsIn returns the pins that a context carries, or nil.
func PinsIn(ctx context.Context) *Pins {
	pins, _ := ctx.Value(pinsKey{}).(*Pins)
	return pins
}

// Get returns a note. That of a link is its target, under its path. Any other name starts with a slash.
func (p *Pins) Get(name string) (note string, isPinned bool) {
	if p == nil {
		return "", false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	note, isPinned = p.notes[name]
	return note, isPinned
}

// Set makes a note.
func (p *Pins) Set(name, note string) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.notes[name] = note
}

func (p *Pins) remove(name string) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.notes, name)
}

// Notes returns a copy of them all.
func (p *Pins) Notes() map[string]string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.notes)
}
