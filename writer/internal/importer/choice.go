package importer

import (
	"slices"
	"strings"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// choice is the part of a source that a root is to have.
type choice struct {
	// names are folded and sorted. If there are none, everything is chosen.
	names           []string
	skipUnsupported bool
}

// partialMark starts the fingerprint of a root that lacks some of its source. A release that knows of no
// choices then takes the source for another lake, and so does not import the rest.
const partialMark = "part of "

// newChoice joins a request to what the root's earlier imports, if it has had any, chose.
func newChoice(request *api.ImportRequest, earlier *records.Import) (choice, error) {
	c := choice{skipUnsupported: request.SkipUnsupported || earlier.GetSkipUnsupported()}
	for _, text := range request.Tables {
		name, err := names.ParseTable(text)
		if err != nil {
			return choice{}, err
		}
		c.names = append(c.names, name.Fold().String())
	}
	slices.Sort(c.names)
	c.names = slices.Compact(c.names)
	if earlier == nil {
		return c, nil
	}

	if len(c.names) > 0 && !slices.Equal(c.names, earlier.Tables) {
		chosen := "every table"
		if len(earlier.Tables) > 0 {
			chosen = strings.Join(earlier.Tables, ", ")
		}
		return choice{}, fault.Usage.Errorf("the root's first import chose %s; leave out ‹table› to go on with that, or import into a new root", chosen)
	}
	c.names = earlier.Tables
	return c, nil
}

func (c choice) isPartial() bool { return len(c.names) > 0 || c.skipUnsupported }

// narrow returns an outline without the tables and views that never had a chosen name, except for tables
// that the root has already. It also returns the chosen names that nothing ever had.
func (c choice) narrow(outline *lakes.Outline, held map[int64]*table) (narrowed *lakes.Outline, unknown []string) {
	if len(c.names) == 0 {
		return outline, nil
	}
	narrowed = new(*outline)
	narrowed.Tables = map[int64]*lakes.Table{}

	existing := map[string]bool{}
	for id, t := range outline.Tables {
		stays := held[id] != nil
		for _, name := range t.Names {
			existing[name.Name.Fold().String()] = true
			stays = stays || c.has(name.Name)
		}
		if stays {
			narrowed.Tables[id] = t
		}
	}

	narrowed.Views = slices.DeleteFunc(slices.Clone(outline.Views), func(v lakes.View) bool { return !c.has(v.Name) })
	for _, v := range narrowed.Views {
		existing[v.Name.Fold().String()] = true
	}
	return narrowed, slices.DeleteFunc(slices.Clone(c.names), func(name string) bool { return existing[name] })
}

func (c choice) has(name names.Table) bool { return slices.Contains(c.names, name.Fold().String()) }
