package rows

import "strings"

// place is the first value of some sort, with its line. The zero place means that there has been none.
type place struct {
	line int
	text string
}

// note keeps a value, unless there is one already.
func (p *place) note(line int, text string) {
	if !p.isSet() {
		*p = place{line: line, text: strings.Clone(text)} // the text is a slice of its whole record
	}
}

func (p place) isSet() bool { return p.line > 0 }

func (p place) hasComma() bool { return strings.Contains(p.text, ",") }
