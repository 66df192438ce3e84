package rows

import "slices"

// isEmptyRow reports whether a record could as well be a spreadsheet's unused row as a row of NULLs.
func (f *csvFile) isEmptyRow(r record) bool {
	quotesMeanText := !f.quotesAll || len(r.cells) == 1
	for _, c := range r.cells {
		isEmptyText := c.quoted && quotesMeanText
		if isEmptyText || !c.isBlank() {
			return false
		}
	}
	return true
}

// keepsEmptyRows is true by default for a file of one column, which has no other way to write NULL.
func (f *csvFile) keepsEmptyRows() bool {
	if f.options.EmptyRows != "" {
		return f.options.EmptyRows == keepEmptyRows
	}
	return len(f.fields) == 1 && !f.fields[0].wanted.GetNotNull()
}

// noteEmptyRows tells the user what becomes of empty rows, unless they have chosen that.
func (f *csvFile) noteEmptyRows() {
	if f.emptyRows == 0 || f.options.EmptyRows != "" {
		return
	}

	cannotBeKept := slices.ContainsFunc(f.fields, func(field csvField) bool { return field.wanted.GetNotNull() })
	switch {
	case f.keepsEmptyRows():
		f.add("took its empty lines for NULLs (%d, from line %d on), since it has one column; ‹empty_rows› skip passes over them",
			f.emptyRows, f.firstEmpty)
	case cannotBeKept:
		f.add("passed over its rows that have no value (%d, from line %d on)", f.emptyRows, f.firstEmpty)
	default:
		f.add("passed over its rows that have no value (%d, from line %d on); ‹empty_rows› keep loads them as NULLs", f.emptyRows, f.firstEmpty)
	}
}
