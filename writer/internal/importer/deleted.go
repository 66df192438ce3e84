package importer

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// byQuery picks the rows whose positions a query gives.
func byQuery(query string) stage.Selector {
	return stage.Selector{
		Reads: func(*schema.Column) bool { return false },
		Pick:  func(*engine.Session, string, string) (string, error) { return query, nil },
	}
}

// deletedQuery returns a query for the positions of the rows that a piece lacks of a file of so many rows.
// It is empty if the piece has them all.
func (b builder) deletedQuery(ctx context.Context, p *lakes.Piece, rows int64) (string, error) {
	if p.Deleted == nil {
		return "", nil
	}
	deletes, err := p.Deleted(ctx, b.files)
	if err != nil {
		return "", err
	}

	var queries []string
	if deletes.Query != "" {
		queries = append(queries, deletes.Query)
	}
	if len(deletes.Positions) > 0 {
		query, err := b.byPositions(deletes.Positions, rows)
		if err != nil {
			return "", err
		}
		queries = append(queries, query)
	}
	for _, keys := range deletes.Keys {
		if keys.File.Rows == 0 {
			continue
		}
		query, err := b.byKeys(ctx, p.File, keys)
		if err != nil {
			return "", err
		}
		queries = append(queries, query)
	}
	return strings.Join(queries, " UNION "), nil
}

// byPositions returns a query for those of some positions that a file of so many rows has.
func (b builder) byPositions(positions []int64, rows int64) (string, error) {
	var lines []byte
	for _, position := range positions {
		lines = strconv.AppendInt(lines, position, 10)
		lines = append(lines, '\n')
	}

	path, err := b.scope.TempPath()
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(path, lines, 0o600); err != nil {
		return "", err
	}

	const options = "auto_detect = false, header = false, hive_partitioning = false, columns = {'position': 'BIGINT'}"
	return fmt.Sprintf("SELECT DISTINCT position FROM read_csv(%s, %s) WHERE position < %d", names.Literal(names.Glob(path)), options, rows), nil
}

// byKeys returns a query for the positions of the rows of a file that some keys delete.
func (b builder) byKeys(ctx context.Context, file *lakes.File, keys lakes.Keys) (string, error) {
	rows, err := b.columnsOf(ctx, file, b.files.fetched[file], keys.Columns)
	if err != nil {
		return "", err
	}
	pinned, err := b.files.pin(ctx, keys.File)
	if err != nil {
		return "", err
	}
	gone, err := b.columnsOf(ctx, keys.File, pinned.File, keys.Columns)
	if err != nil {
		return "", fmt.Errorf("%s: %w", keys.File.Location, err)
	}

	matches := make([]string, len(keys.Columns))
	for i := range matches {
		matches[i] = fmt.Sprintf("kept.%s IS NOT DISTINCT FROM gone.%[1]s", footer.SubsetName(i))
	}
	return fmt.Sprintf("SELECT position FROM (SELECT file_row_number AS position, * FROM %s) AS kept SEMI JOIN %s AS gone ON %s",
		rows, gone, strings.Join(matches, " AND ")), nil
}

// columnsOf returns a table in SQL of some columns of a source's file, which are named by footer.SubsetName.
func (b builder) columnsOf(ctx context.Context, file *lakes.File, stored *stage.File, columns []*schema.Column) (string, error) {
	narrow, err := b.conform(ctx, file, stored, &schema.Definition{Columns: columns})
	if err != nil {
		return "", err
	}
	parsed, err := b.scope.Footer(ctx, narrow)
	if err != nil {
		return "", err
	}
	path, err := b.scope.Subset(ctx, narrow, parsed, parsed.Groups, parsed.Columns)
	if err != nil {
		return "", err
	}
	return engine.ReadSQL([]string{path}), nil
}
