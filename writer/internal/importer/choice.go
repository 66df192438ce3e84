package importer

import (
	"maps"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/lakes/ducklake"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// choice is the part of a DuckLake that a root is to have.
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

// narrow takes out of the catalog the tables and views that never had a chosen name, except for tables
// that the root has already. It returns the chosen names that nothing ever had.
func (s *source) narrow(chosen []string, held map[int64]*table) (unknown []string) {
	if len(chosen) == 0 {
		return nil
	}

	found := map[string]bool{}
	isChosen := func(schemaID int64, name string) bool {
		full := names.Table{Schema: s.schemaName(schemaID), Name: name}.Fold().String()
		found[full] = true
		return slices.Contains(chosen, full)
	}
	maps.DeleteFunc(s.Tables, func(id int64, t *ducklake.Table) bool {
		stays := held[id] != nil
		for _, name := range t.Names {
			stays = isChosen(name.Schema, name.Name) || stays
		}
		return !stays
	})
	s.Views = slices.DeleteFunc(s.Views, func(v ducklake.View) bool { return !isChosen(v.Schema, v.Name) })
	return slices.DeleteFunc(slices.Clone(chosen), func(name string) bool { return found[name] })
}

// schemaName returns "" for a schema that is not in the catalog.
func (s *source) schemaName(id int64) string {
	at := slices.IndexFunc(s.Schemas, func(schema ducklake.Schema) bool { return schema.ID == id })
	if at < 0 {
		return ""
	}
	return s.Schemas[at].Name
}
