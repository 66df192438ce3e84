package delta

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// dataFile is a Parquet file of the table.
type dataFile struct {
	lakes.File
	source    *source
	byFieldID bool
	// partition has the log's text for each partition column, by its id.
	partition map[int64]string
	// rows is what the footer says, once that has been seen, and zero until then.
	rows atomic.Int64
}

// dataFile returns the one that has a signature, and makes it of an add action if there is none yet.
func (s *source) dataFile(signature string, add *fileAction, then *shape) (*dataFile, error) {
	if known := s.dataFiles[signature]; known != nil {
		return known, nil
	}

	location, err := s.locate(add.Path)
	if err != nil {
		return nil, err
	}
	partition, err := partitionOf(add, then)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}

	f := &dataFile{source: s, byFieldID: then.mapping == mapByID, partition: partition}
	// The log's count of rows is among the stats, which are optional, and are most of a checkpoint.
	f.File = lakes.File{Location: location, Size: add.Size, Rows: lakes.UnknownRows, Interpret: f.interpret}
	s.dataFiles[signature] = f
	return f, nil
}

// interpret says how the file's columns become the table's.
func (f *dataFile) interpret(parsed *footer.Footer, definition *schema.Definition) (lakes.Reading, error) {
	f.rows.Store(parsed.Rows)

	// Spark goes by a file's own metadata to tell whether its old dates are in the legacy calendar.
	// Early releases of delta-rs wrote no zone for the type timestamp.
	reading := lakes.Reading{AsMeant: true, IgnoresZones: true, Constants: map[int64]*string{}}
	var stored []*schema.Column
	for _, c := range definition.Columns {
		text, isPartition := f.partition[c.Id]
		if !isPartition {
			stored = append(stored, c)
			continue
		}

		value, err := partitionValue(c, text) // which holds even if the file has the column too
		if err != nil {
			return lakes.Reading{}, fault.Invalid.Errorf("its partition value in the log, for column %s: %w", c.Name, err)
		}
		reading.Constants[c.Id] = value
	}

	hasID := func(c *schema.Column) bool {
		_, has := parsed.FieldID(c)
		return has
	}
	if f.byFieldID && !slices.ContainsFunc(parsed.Columns, hasID) {
		return lakes.Reading{}, fault.Invalid.Errorf("it has no field ids, though the table maps its columns by id")
	}

	m := matcher{parsed: parsed, byFieldID: f.byFieldID, storedAs: f.source.storedAs}
	mappings, err := m.matchFields(parsed.Columns, stored)
	if err != nil {
		return lakes.Reading{}, err
	}
	reading.Mappings = mappings
	return reading, nil
}
