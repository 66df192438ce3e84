package lakestest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/internal/lakes"
)

// listing has the pieces of each table at each version, in their order.
type listing map[tableAt][]listed

type tableAt struct{ table, version int64 }

// listed is a piece in a form that can be compared.
type listed struct{ signature, rows string }

// inTable is a signature or a file's location, within one table.
type inTable struct {
	table int64
	text  string
}

// list asks for some pieces, and checks all that can be told from that one answer.
func (c *checker) list(ctx context.Context, source lakes.Source, tables []int64, versions lakes.Versions) (listing, error) {
	pieces, err := source.Pieces(ctx, tables, versions, c.Files)
	if err != nil {
		return nil, err
	}
	if err := checkFilesAreShared(pieces); err != nil {
		return nil, err
	}

	all := listing{}
	rowsOf := map[inTable]string{}
	for _, p := range pieces {
		if err := c.checkPiece(p, tables, versions); err != nil {
			return nil, fmt.Errorf("piece %q of table %d: %w", p.Signature, p.Table, err)
		}
		rows, err := c.describeRows(ctx, p)
		if err != nil {
			return nil, err
		}

		signature := inTable{table: p.Table, text: p.Signature}
		if other, seen := rowsOf[signature]; seen && other != rows {
			return nil, fmt.Errorf("the signature %q stands for both %s and %s", p.Signature, other, rows)
		}
		rowsOf[signature] = rows

		if err := all.add(p, rows, versions); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (l listing) add(p *lakes.Piece, rows string, versions lakes.Versions) error {
	for _, version := range versions {
		if !p.Has(version.ID) {
			continue
		}
		at := tableAt{table: p.Table, version: version.ID}
		if slices.ContainsFunc(l[at], func(other listed) bool { return other.signature == p.Signature }) {
			return fmt.Errorf("table %d has two pieces with the signature %q at version %d", p.Table, p.Signature, version.ID)
		}
		l[at] = append(l[at], listed{signature: p.Signature, rows: rows})
	}
	return nil
}

func checkFilesAreShared(pieces []*lakes.Piece) error {
	files := map[inTable]*lakes.File{}
	for _, p := range pieces {
		if p.File == nil {
			continue
		}
		location := inTable{table: p.Table, text: p.File.Location.String()}
		if files[location] != nil && files[location] != p.File {
			return fmt.Errorf("the pieces of %s do not share a File", p.File.Location)
		}
		files[location] = p.File
	}
	return nil
}

func (c *checker) checkPiece(p *lakes.Piece, tables []int64, versions lakes.Versions) error {
	hasOneOrigin := (p.File == nil) != (p.Inlined == nil)
	switch {
	case !slices.Contains(tables, p.Table):
		return errors.New("its table was not asked for")
	case !versions.See(p.Life):
		return errors.New("none of the versions that were asked for has it")
	case p.Signature == "":
		return errors.New("it has no signature")
	case p.Problem == nil && !hasOneOrigin:
		return errors.New("it must either have a File or be Inlined")
	}
	return checkLife(p.Life, c.outline.Versions)
}

// describeRows says which rows a piece has, as far as that is known without running a query.
func (c *checker) describeRows(ctx context.Context, p *lakes.Piece) (string, error) {
	switch {
	case p.Problem != nil:
		return p.Problem.Error(), nil
	case p.Inlined != nil:
		return p.Inlined.Name, nil
	case p.Deleted == nil:
		return fmt.Sprint(p.File.Location, " less []"), nil
	}

	deletes, err := p.Deleted(ctx, c.Files)
	if err != nil {
		return "", err
	}
	positions := slices.Compact(slices.Sorted(slices.Values(deletes.Positions)))
	return fmt.Sprint(p.File.Location, " less ", positions), nil
}

// checkSubsets asks for each table alone, each version alone, and the versions from each on, as a later import does.
func (c *checker) checkSubsets(ctx context.Context, whole listing) error {
	versions := c.outline.Versions
	for _, table := range c.tables {
		if err := c.checkAgrees(ctx, c.source, []int64{table}, versions, whole); err != nil {
			return fmt.Errorf("for table %d alone, %w", table, err)
		}
	}

	for i, version := range versions {
		if err := c.checkAgrees(ctx, c.source, c.tables, versions[i:i+1], whole); err != nil {
			return fmt.Errorf("for version %d alone, %w", version.ID, err)
		}
		if err := c.checkAgrees(ctx, c.source, c.tables, versions[i:], whole); err != nil {
			return fmt.Errorf("from version %d on, %w", version.ID, err)
		}
	}
	return nil
}

func (c *checker) checkAgrees(ctx context.Context, source lakes.Source, tables []int64, versions lakes.Versions, whole listing) error {
	part, err := c.list(ctx, source, tables, versions)
	if err != nil {
		return err
	}

	for _, table := range tables {
		for _, version := range versions {
			at := tableAt{table: table, version: version.ID}
			if !slices.Equal(part[at], whole[at]) {
				return fmt.Errorf("table %d at version %d has the pieces %q, not %q", table, version.ID, part[at], whole[at])
			}
		}
	}
	return nil
}
