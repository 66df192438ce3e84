package importer

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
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
	for _, alike := range groupKeys(deletes.Keys) {
		query, err := b.byKeys(ctx, p.File, alike)
		if err != nil {
			return "", err
		}
		if query != "" {
			queries = append(queries, query)
		}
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
