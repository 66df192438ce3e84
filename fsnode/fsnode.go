// Package fsnode shows lakes as a read-only directory tree, in which every snapshot is a folder and a
// table's data/ is plain Parquet.
//
// [Start] mounts the tree, on Linux. [FS] gives the same tree to a Go program, with no mount.
package fsnode

import (
	"encoding/json"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/tree"
	"github.com/rlfs/rlfs/replica"
)

// Options configure a tree.
type Options struct {
	// AllowOther lets other users of the machine read a mount.
	AllowOther bool
	// HideHistory leaves @snapshot out of listings, for trees that get crawled.
	HideHistory bool
	// Replicas, if set, answers @lookup.
	Replicas *replica.Pool
	// Reword, if set, is applied to the error that @status.json shows.
	Reword Replacer
	// Origin, if set, is shown at the top as the unlisted file [OriginName]. The rlfs command says there what it has mounted.
	Origin json.Marshaler
}

// OriginName is the name of the file that shows Options.Origin.
const OriginName = tree.OriginName

// Replacer rewords a message. A *strings.Replacer is one. It is not a function, so that Options can be compared with ==.
type Replacer = fault.Replacer

func (o Options) forTree() tree.Options {
	return tree.Options{HideHistory: o.HideHistory, Replicas: o.Replicas, Reword: o.Reword, Origin: o.Origin}
}
