package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
)

// addressScheme marks a Location that only stands for something else, such as a catalog in a database.
const addressScheme = "address"

// Named is the location of something that is no store. It is shown as a text that has no secret, and is told from
// others by its whole address.
func Named(shown, address string) Location {
	return Location{scheme: addressScheme, path: shown, bucket: fmt.Sprintf("%.12x", sha256.Sum256([]byte(address)))}
}

// IsNamed reports whether the location is one that Named has made.
func (l Location) IsNamed() bool { return l.scheme == addressScheme }

// nowhere is the Backend of a location that is no store.
type nowhere struct{}

func (nowhere) Get(context.Context, string, int64, int64) (io.ReadCloser, Info, error) {
	return nil, Info{}, ErrNoRoot
}

func (nowhere) List(context.Context, string, string, int) ([]Info, error)  { return nil, ErrNoRoot }
func (nowhere) Put(context.Context, string, *io.SectionReader, bool) error { return ErrNoRoot }
func (nowhere) Delete(context.Context, string) error                       { return ErrNoRoot }
func (nowhere) Close() error                                               { return nil }

func (nowhere) ListLevel(context.Context, string, string, int) (Level, error) {
	return Level{}, ErrNoRoot
}
