// Package tree decides what each path of a lake's tree holds, and gives it as vfs nodes. It knows no front.
//
// There is a file for each part of the tree: top.go for the top, lake.go for a lake and its snapshots,
// branches.go for @branch, links.go for @head, @tag and @time, ducklake.go for @catalog.ducklake, schema.go and
// table.go for those folders, and data.go, partitions.go, prune.go, changes.go, rows.go and lookup.go for the views of a table's rows.
//
// The live tree and a snapshot's are built by the same code, from a place: something that gives a
// point in history when it is asked. A snapshot's place always gives the same; the live one gives the head.
package tree

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/memo"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/replica"
	"github.com/rlfs/rlfs/snapshots"
)

// Options configure a Tree.
type Options struct {
	// Base is where the front shows the top. @catalog.ducklake names the data files by it.
	Base vfs.Base
	// HideHistory leaves a lake's @snapshot out of listings.
	HideHistory bool
	// IsOneOfMany is for a front whose clients take it and other processes for one, and so cannot tell a link from a
	// folder. A live name is missing only once the store has said so, since another may just have listed it.
	// @status.json, which is the process's own, is not listed, and HideHistory hides every other view of the rows.
	IsOneOfMany bool
	// Replicas, if set, answers @lookup.
	Replicas *replica.Pool
	// Reword, if set, is applied to the error that @status.json shows.
	Reword fault.Replacer
	// Origin, if set, is shown as the file OriginName.
	Origin json.Marshaler
	// Quiet keeps failed requests out of the log. It is for a front that gives its callers the whole error.
	Quiet bool
}

// Tree is what all the nodes over a set of roots share.
type Tree struct {
	// Nodes is what a front serves.
	Nodes *vfs.Tree

	options Options
	roots   *snapshots.Roots
	started time.Time
	// seenPartitions holds the live partitions that have been seen, so that their files stay reachable once they are empty.
	seenPartitions *memo.Cache[string, bool]
	reshaper       *reshaper
	duckLakes      *duckLakeFiles
	excerpts       *excerpts
	// deltaAdvice is logged once; see noLiveDeltaLog.
	deltaAdvice sync.Once

	// mu guards lastError.
	mu        sync.Mutex
	lastError *problem
}

// New returns the tree of some roots. It reads nothing yet.
func New(roots *snapshots.Roots, options Options) *Tree {
	t := &Tree{
		options:        options,
		roots:          roots,
		started:        time.Now(),
		seenPartitions: memo.New[string, bool](roots.Options.Memory / 64),
		reshaper:       newReshaper(roots.Options),
		duckLakes:      newDuckLakeFiles(roots.Options),
		excerpts:       newExcerpts(roots.Options),
	}
	t.Nodes = vfs.New(t.top(), vfs.Options{
		Timeout:   roots.Options.Timeout,
		Memory:    roots.Options.Memory / 16,
		Classify:  classify,
		Record:    t.record,
		OnRetired: roots.OnRetired,
	})
	return t
}

// Close stops the engine that @changes may have started. No node may be used afterwards.
// If a tree is never closed, the engine stops once the tree has been garbage collected.
func (t *Tree) Close() { t.reshaper.close() }
