package importer

import (
	"fmt"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/lakes"
)

// policy is what differs between an import and a mirror, and between one import and another.
type policy struct {
	inPlace bool
	// isMirror makes each file's bytes and name follow from the source alone, whatever the root has held before.
	isMirror bool
	// recordsChanges keeps which rows each version inserted and deleted, for the change feed.
	recordsChanges bool
	// reachesAnywhere lets the source name files in any place. Otherwise the user must allow those outside its folder.
	reachesAnywhere bool
	// These say what to do about a file that is missing, or has another size than the source says.
	missingAdvice, resizedAdvice string
}

// duckLake is the kind of lake for which an import has always allowed every place that the catalog names.
const duckLake = "DuckLake"

func policyOf(request *api.ImportRequest, outline *lakes.Outline) policy {
	p := policy{
		inPlace:        request.InPlace,
		recordsChanges: request.RecordChanges,
		missingAdvice:  "restore it, or choose other tables (‹table›)",
		resizedAdvice:  "restore it, or skip its snapshots with ‹from_snapshot›",
	}
	if outline.Kind == duckLake {
		p.reachesAnywhere = true
		p.missingAdvice = "if its data has moved, say where with ‹data_path›; else a new root can do without it, " +
			"by starting after it was dropped (‹from_snapshot›) or by choosing other tables (‹table›)"
	}
	return p
}

// prefixed puts the table or the version before an error. A mirror's caller knows both already.
func (p policy) prefixed(where string, err error) error {
	if p.isMirror {
		return err
	}
	return fmt.Errorf("%s %w", where, err)
}
