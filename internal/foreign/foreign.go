// Package foreign says what the read side needs in order to show another system's lake beside its own roots.
// The package writer/mirror provides it, and a command joins the two, so the read side never imports the write side.
package foreign

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Opener opens other systems' lakes.
type Opener interface {
	// Address reports whether a text names a catalog, and so is no path. If so, it returns a short name and a location for it.
	Address(text string) (name string, location store.Location, isAddress bool)
	// Open makes the first look at a lake. It fails with ErrNothing if there is none.
	Open(ctx context.Context, text string, host Host) (Lake, error)
}

var (
	// ErrNothing marks a place that holds no lake of any kind.
	ErrNothing = errors.New("there is no lake here")
	// ErrUnreadable marks a table, or a version of one, that cannot be shown exactly.
	ErrUnreadable = errors.New("cannot be read")
)

// Host is what a lake shares with the process that shows it.
type Host struct {
	// Places has the prefixes that the user has allowed, and counts the requests.
	Places *store.Places
	Caches *lsm.Caches
	Cache  *blockcache.Cache
	Memory int64
	Logger *slog.Logger
}

// Index has a lake's snapshots and names, without its files. A *catalog.Catalog is one, and documents the methods.
type Index interface {
	CheckKept(ctx context.Context, snapshot int64) error
	Snapshot(ctx context.Context, snapshot int64) (catalog.Snapshot, error)
	Kept(ctx context.Context, upTo int64) ([]int64, error)
	AtTime(ctx context.Context, instant time.Time) (int64, error)
	Schemas(ctx context.Context, snapshot int64) ([]catalog.Name, error)
	Schema(ctx context.Context, snapshot int64, name string) (*catalog.Name, error)
	Names(ctx context.Context, snapshot int64, schema string) ([]catalog.Name, error)
	Members(ctx context.Context, snapshot int64) ([]catalog.Member, error)
	Lookup(ctx context.Context, snapshot int64, name names.Table) (*catalog.Name, error)
}

// Lake is another system's lake. It is safe for concurrent use.
//
// The methods that return a Mirror take the table in first, which may last long. That goes on if the caller's
// context ends, and if that was by its deadline, the error matches fault.ErrInProgress.
type Lake interface {
	Index
	// Sync brings Head up to date. One call runs at a time.
	Sync(ctx context.Context) error
	// Head has the newest snapshot's number and time.
	Head() *catalog.HeadRecord
	// OnlyTable returns the name of the lake's table, if it is known to have just one.
	OnlyTable() (names.Table, bool)

	// Table returns the table that has a name at a snapshot.
	Table(ctx context.Context, snapshot int64, name names.Table) (Table, error)
	// Before returns the snapshot before one, or that itself if it is the first.
	Before(ctx context.Context, snapshot int64) (int64, error)
	// Log returns the commits up to a snapshot, oldest first: those that changed a table, or all if that is nil.
	// Unless last is zero, it returns only that many of the newest.
	Log(ctx context.Context, table *names.Table, upTo int64, last int) ([]catalog.Snapshot, error)
	// Changes returns the ranges of history in which a name changed from one snapshot to another.
	Changes(ctx context.Context, name names.Table, from, to int64) ([]Range, error)

	// Losses counts the mirrors that have become unusable. Their files can be found again, by name, in new ones.
	Losses() uint64
	Status() Status
	Close()
}

// Table is a table at one version.
type Table interface {
	// Label is the version's name under @version, or empty if it has none.
	Label() string
	Time() time.Time
	// Snapshot returns the lake's snapshot that is this version, if there is one with a lasting number.
	Snapshot() (int64, bool)
	// Open takes the version in, unless a mirror has it.
	Open(ctx context.Context) (Place, error)
	// Mirrors are those of the table that are open, at any version.
	Mirrors() []Mirror
	// Labels lists the table's versions, and Version returns the one that has a label or an alias.
	Labels(ctx context.Context) ([]Label, error)
	Version(ctx context.Context, label string) (Table, error)
	// Log returns up to last of the commits that led to this version, oldest first.
	Log(ctx context.Context, last int) ([]catalog.Snapshot, error)
	// Snapshots lists the lake's snapshots that changed the table, if they have lasting numbers.
	Snapshots(ctx context.Context) ([]int64, error)
	// At returns the same table at a snapshot, whatever its name was there.
	At(ctx context.Context, snapshot int64) (Table, error)
	Name() names.Table
}

// Label is a name under @version. An alias is a tag or a branch.
type Label struct {
	Name    string
	IsAlias bool
}

// Mirror is a small root that has some versions of one table. Once it is lost, Read fails with catalog.ErrGone.
type Mirror interface {
	// ID is the root's lake id.
	ID() string
	Read(ctx context.Context, work func(*catalog.Catalog) error) error
	Data() catalog.Data
	// IsLost reports whether it has become unusable, which it then stays.
	IsLost() bool
	// Discard gives up a mirror that has turned out to be damaged, or whose source's files have changed.
	Discard()
}

// Place is where a mirror has a table's version.
type Place struct {
	Mirror   Mirror
	Table    uint64
	Snapshot int64
}

// Range is some snapshots of a mirror that follow each other as the source's versions did.
type Range struct {
	Mirror   Mirror
	From, To int64
}

// Status is what @status.json says of a lake. Fields are only ever added.
type Status struct {
	Kind        string     `json:"kind"`
	Notices     []string   `json:"notices"`
	MirrorBytes int64      `json:"mirror_bytes"`
	Progress    []Progress `json:"progress"`
	// Failed has, by name, why each table could not be read when that was last tried.
	Failed map[string]string `json:"failed"`
}

// Progress is how far a long step has come. Table is empty while the lake's own metadata is being read.
type Progress struct {
	Table string `json:"table"`
	Step  string `json:"step"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}
