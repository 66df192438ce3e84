// Package caller tells those who serve a request what a front knows of whoever made it.
package caller

import (
	"context"
	"errors"
)

// Caller is who made a request. The zero value is someone unknown, who needs every byte that they ask for.
type Caller struct {
	// Program, if set, returns a number that all the requests of one program share. It may be slow.
	Program func() uint64
	// IsGuessing is set for a read of which any part may be unneeded.
	IsGuessing bool
	// AsksAgain is set if the read may fail with ErrDeclined, after which the caller asks for each page that it does need.
	AsksAgain bool
	// OnlyIfCached is set for a read that the front makes ahead of the program. It stops short, at the edge of a page, rather than wait.
	OnlyIfCached bool
}

// ErrDeclined is the answer to a guess that is not worth its cost. Nothing is wrong.
var ErrDeclined = errors.New("a read ahead was declined")

type key struct{}

// With returns a context that carries a caller.
func With(ctx context.Context, c Caller) context.Context { return context.WithValue(ctx, key{}, c) }

// From returns the caller that a context carries, or the zero one.
func From(ctx context.Context) Caller {
	c, _ := ctx.Value(key{}).(Caller)
	return c
}

// ProgramIn returns the number of the program that a context's caller belongs to, or zero.
func ProgramIn(ctx context.Context) uint64 {
	program := From(ctx).Program
	if program == nil {
		return 0
	}
	return program()
}

// OnBehalfOf returns a context for work that is done for a program.
func OnBehalfOf(ctx context.Context, program uint64) context.Context {
	return With(ctx, Caller{Program: func() uint64 { return program }})
}
