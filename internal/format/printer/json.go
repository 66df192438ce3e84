package printer

import (
	"bufio"
	"encoding/json"

	"github.com/rlfs/rlfs/internal/model/names"
)

// punctuation is what stands before the first object, between two and after the last, or alone if there is none.
type punctuation struct{ first, between, last, none string }

// objectPrinter writes a JSON object for each row. Its values are JSON already.
type objectPrinter struct {
	out         *bufio.Writer
	punctuation punctuation
	keys        [][]byte
	started     bool
}

func newObjectPrinter(out *bufio.Writer, marks punctuation) Printer {
	p := &objectPrinter{out: out, punctuation: marks}
	return Printer{WantsJSON: true, Header: p.chooseKeys, Row: p.row, Finish: p.finish}
}

// chooseKeys numbers a name that is repeated, since a reader of JSON would keep only one of them.
func (p *objectPrinter) chooseKeys(header []string) error {
	for _, name := range names.Distinct(header) {
		key, err := json.Marshal(name)
		if err != nil {
			return err
		}
		p.keys = append(p.keys, key)
	}
	return nil
}

func (p *objectPrinter) row(values []*string) error {
	before := p.punctuation.first
	if p.started {
		before = p.punctuation.between
	}
	p.started = true

	line := append(p.out.AvailableBuffer(), before...)
	line = append(line, '{')
	for i, value := range values {
		if i > 0 {
			line = append(line, ',')
		}
		text := "null"
		if value != nil {
			text = *value
		}
		line = append(line, p.keys[i]...)
		line = append(line, ':')
		line = append(line, text...)
	}
	_, err := p.out.Write(append(line, '}'))
	return err
}

func (p *objectPrinter) finish() error {
	ending := p.punctuation.none
	if p.started {
		ending = p.punctuation.last
	}
	_, err := p.out.WriteString(ending)
	return err
}
