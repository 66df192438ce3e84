package query

import (
	"sync"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/printer"
)

// Output runs a statement that has been checked, and puts its result somewhere.
type Output func(s *engine.Session, statement string) error

// Printed holds the header back until there is a row or an end, so that a query which fails at once puts out nothing.
func Printed(p printer.Printer) Output {
	return func(s *engine.Session, statement string) error {
		columns, err := s.Describe(statement)
		if err != nil {
			return err
		}
		header := sync.OnceValue(func() error { return p.Header(engine.NamesOf(columns)) })

		err = s.StreamRows(statement, columns, p.WantsJSON, func(values []*string) error {
			if err := header(); err != nil {
				return err
			}
			return p.Row(values)
		})
		if err != nil {
			return err
		}
		if err := header(); err != nil {
			return err
		}
		return p.Finish()
	}
}
