package stage

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// A row's number is its position before the sort, and its rank is its position after it.
func (p *piecewise) numberName() string { return engine.UnusedName(p.shape.Columns, "rlfs_row") }
func (p *piecewise) rankName() string   { return engine.UnusedName(p.shape.Columns, "rlfs_rank") }

// sort puts the rows of every band in the order of their partitions, and then the shape's.
// It returns the rank of the row after each partition.
func (p *piecewise) sort() (ends []int64, err error) {
	partition := engine.PartitionsSQL(p.shape.Partitions)
	if partition == "" && p.shape.Order == "" {
		return []int64{p.rows}, nil
	}

	ends, err = p.partitionEnds(partition)
	if err != nil {
		return nil, err
	}
	ranks, err := p.saveRanks(partition)
	if err != nil {
		return nil, err
	}

	for i, b := range p.bands {
		p.bands[i].paths, err = p.sortRanks(p.rankedSQL(b, ranks), b.columns, 0, p.rows)
		if err != nil {
			return nil, err
		}
		_ = os.Remove(b.paths[0]) // it only takes room
	}
	return ends, nil
}

// wholeRowsSQL is a source that has the bands side by side. A query over it reads only the columns that it names.
func (p *piecewise) wholeRowsSQL() string {
	sources := make([]string, len(p.bands))
	for i, b := range p.bands {
		sources[i] = "(FROM " + engine.ReadSQL(b.paths) + ")"
	}
	return strings.Join(sources, " POSITIONAL JOIN ")
}

func (p *piecewise) partitionEnds(partition string) (ends []int64, err error) {
	if partition == "" {
		return []int64{p.rows}, nil
	}

	var count, end int64
	query := fmt.Sprintf("SELECT count(*) FROM %s GROUP BY %s ORDER BY %s", p.wholeRowsSQL(), partition, partition)
	err = p.session.Each(query, nil, []any{&count}, func() error {
		end += count
		ends = append(ends, end)
		return nil
	})
	return ends, err
}

// saveRanks writes a file that has each row's number and rank.
func (p *piecewise) saveRanks(partition string) (path string, err error) {
	keys := []string{partition, p.shape.Order, p.numberName()}
	keys = slices.DeleteFunc(keys, func(key string) bool { return key == "" })

	numbered := fmt.Sprintf("SELECT *, row_number() OVER () - 1 AS %s FROM %s", p.numberName(), p.wholeRowsSQL())
	rank := fmt.Sprintf("row_number() OVER (ORDER BY %s) - 1 AS %s", strings.Join(keys, ", "), p.rankName())
	return p.save(fmt.Sprintf("SELECT %s, %s FROM (%s)", p.numberName(), rank, numbered))
}

// rankedSQL is a source that has a band's rows with their ranks. It joins by number, since a positional
// join would gather 2,048 rows, however long they are.
func (p *piecewise) rankedSQL(b band, ranks string) string {
	number := p.numberName()
	numbered := "SELECT *, file_row_number FROM " + engine.ReadSQL(b.paths) + engine.ByPosition(len(b.columns))
	return fmt.Sprintf("(%s) AS band(%s, %s) JOIN %s USING (%s)", numbered, engine.NamesSQL(b.columns), number, readSQL(ranks), number)
}

// sortRanks returns files that have, in order, a source's rows from one rank up to another.
func (p *piecewise) sortRanks(source string, columns []*schema.Column, start, end int64) ([]string, error) {
	rank := p.rankName()
	rows := fmt.Sprintf("FROM %s WHERE %s >= %d AND %s < %d", source, rank, start, rank, end)

	sorted, err := p.save("SELECT " + engine.NamesSQL(columns) + " " + rows + " ORDER BY " + rank)
	if errors.Is(err, engine.ErrMemory) && end-start > 1 {
		return p.sortHalves(rows, columns, start, end)
	}
	if err != nil {
		return nil, err
	}
	return []string{sorted}, nil
}

// sortHalves is sortRanks for a query's rows that do not fit in memory together. The halves read a copy
// of just these rows, so that the work is that of a merge sort.
func (p *piecewise) sortHalves(rows string, columns []*schema.Column, start, end int64) ([]string, error) {
	copied, err := p.save(rows)
	if err != nil {
		return nil, err
	}
	defer os.Remove(copied)

	middle := (start + end) / 2
	first, err := p.sortRanks(readSQL(copied), columns, start, middle)
	if err != nil {
		return nil, err
	}
	second, err := p.sortRanks(readSQL(copied), columns, middle, end)
	if err != nil {
		return nil, err
	}
	return append(first, second...), nil
}
