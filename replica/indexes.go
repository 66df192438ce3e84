package replica

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/job/query"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// indexRule is one of Options.Indexes.
type indexRule struct {
	// root is empty for a rule that holds in every root.
	root string
	// table is folded.
	table  names.Table
	column string
}

func parseIndexRules(texts []string) ([]indexRule, error) {
	var rules []indexRule
	for _, text := range texts {
		rule, ok := parseIndexRule(text)
		if !ok {
			return nil, fault.Usage.Errorf("‹index› %s is not of the form TABLE.COLUMN", text)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// parseIndexRule reads [[ROOT.]SCHEMA.]TABLE.COLUMN.
func parseIndexRule(text string) (rule indexRule, ok bool) {
	parts, err := names.Split(text, '.')
	if err != nil {
		return indexRule{}, false
	}

	switch len(parts) {
	case 2:
		rule.table = names.Table{Schema: names.DefaultSchema, Name: parts[0]}
	case 3:
		rule.table = names.Table{Schema: parts[0], Name: parts[1]}
	case 4:
		rule.root = parts[0]
		rule.table = names.Table{Schema: parts[1], Name: parts[2]}
	default:
		return indexRule{}, false
	}

	rule.table = rule.table.Fold()
	rule.column = parts[len(parts)-1]
	return rule, true
}

func (rule indexRule) appliesTo(table query.Name) bool {
	inRoot := rule.root == "" || strings.EqualFold(rule.root, table.Database)
	return inRoot && rule.table == table.Fold()
}

// wantedIndexes returns the sorted ids of a table's columns that are to be indexed.
func (p *Pool) wantedIndexes(table query.Name, columns []*schema.Column) []int64 {
	var wanted []string
	for _, rule := range p.indexes {
		if rule.appliesTo(table) {
			wanted = append(wanted, rule.column)
		}
	}
	hasRules := len(wanted) > 0
	if !hasRules {
		wanted = []string{"id"}
	}

	var ids []int64
	for _, name := range wanted {
		at := schema.Index(columns, name)
		if at >= 0 && schema.IsOrdered(columns[at]) {
			ids = append(ids, columns[at].Id)
		} else if hasRules {
			p.logger.Warn("‹index› names a column that is not there, or that cannot be indexed", "table", table.String(), "column", name)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// refreshIndexes builds the replica's indexes again if they are not the wanted ones, or are worn by many changes.
func (s *syncer) refreshIndexes() error {
	mark := s.replica.mark
	wanted := s.pool.wantedIndexes(s.table.Name, s.table.Columns())
	rows, _, _ := s.table.Totals()
	areWorn := len(wanted) > 0 && mark.Churn > max(s.pool.options.ReindexFloor, rows/4)
	if !areWorn && slices.Equal(wanted, mark.Indexes) {
		return nil
	}

	if err := s.replica.setIndexes(s.session, wanted); err != nil {
		return err
	}
	if areWorn {
		s.pool.counters.reindexes.Add(1)
	}
	return s.session.Exec("FORCE CHECKPOINT " + names.Identifier(s.replica.alias))
}

// setIndexes drops the replica's indexes, and builds those of the given columns. The watermark knows
// them all meanwhile, since asking DuckDB for its indexes would start a transaction in every replica.
func (r *replica) setIndexes(s *engine.Session, ids []int64) error {
	r.mark.Doubtful = slices.Concat(r.mark.Indexes, r.mark.Doubtful, ids)
	r.mark.Indexes = nil
	if err := r.writeMark(s, r.mark); err != nil {
		return err
	}

	for _, id := range r.mark.Doubtful {
		if err := s.Exec(fmt.Sprintf("DROP INDEX IF EXISTS %s.main.by_c%d", names.Identifier(r.alias), id)); err != nil {
			return err
		}
	}
	for _, id := range ids {
		if err := s.Exec(fmt.Sprintf("CREATE INDEX by_c%[1]d ON %[2]s (c%[1]d)", id, r.rowsTable())); err != nil {
			return err
		}
	}

	r.mark.Indexes = ids
	r.mark.Doubtful = nil
	r.mark.Churn = 0
	return r.writeMark(s, r.mark)
}
