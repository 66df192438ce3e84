package plan

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/printer"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// rowsShown is the most that a check which fails shows.
const rowsShown = 10

// runChecks queries the finished draft. The plan is redone if any table that a check has read changes before it is
// applied, so each has seen exactly what is committed.
func (p *Plan) runChecks(ctx context.Context) error {
	for i, text := range p.Checks {
		if strings.TrimSpace(text) == "" { // as from a variable that was not set
			return fault.Usage.Errorf("‹check› is empty; give a query that returns the rows which are wrong")
		}

		p.job.Report("checking", int64(i), int64(len(p.Checks)))
		rows, err := p.runCheck(ctx, text)
		if err != nil && strings.Contains(err.Error(), "syntax error") { // as when it is only a condition
			err = fmt.Errorf("%w; a check is a whole query, such as FROM t WHERE n < 0", err)
		}
		if err != nil {
			return fmt.Errorf("the check %q cannot be run, so nothing was committed: %w", names.Abbreviate(text), err)
		}
		if rows != "" {
			return fault.Invalid.Errorf("the check %q has failed, so nothing was committed. It must return no row, but returned:\n%s", names.Abbreviate(text), rows)
		}
	}
	return nil
}

// runCheck returns a query's first rows as text, or "" if it has none.
func (p *Plan) runCheck(ctx context.Context, text string) (rows string, err error) {
	q, parsed, err := p.parseSelect(ctx, text)
	if err != nil {
		return "", err
	}
	q.restOnAll()

	err = p.job.WithTables(ctx, &q.set, func(s *engine.Session) (err error) {
		rows, err = firstRows(s, parsed.SQL)
		return err
	})
	return rows, err
}

func firstRows(s *engine.Session, query string) (string, error) {
	columns, err := s.Describe(query)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	out := bufio.NewWriter(&text)
	table := printer.New("table", out)
	if err := table.Header(engine.NamesOf(columns)); err != nil {
		return "", err
	}

	count := 0
	err = s.EachRow(query, nil, columns, false, rowsShown+1, func(values []*string) error {
		count++
		if count > rowsShown {
			return nil
		}
		return table.Row(abbreviated(values))
	})
	if err != nil || count == 0 {
		return "", err
	}

	if err := table.Finish(); err != nil {
		return "", err
	}
	if err := out.Flush(); err != nil {
		return "", err
	}
	if count > rowsShown {
		text.WriteString("and more")
	}
	return strings.TrimRight(text.String(), "\n"), nil
}

func abbreviated(values []*string) []*string {
	short := make([]*string, len(values))
	for i, value := range values {
		if value != nil {
			short[i] = new(names.Abbreviate(*value))
		}
	}
	return short
}
