package rows

import (
	"bufio"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// usualDelimiters are those that are tried. Of two that do equally well, the earlier wins.
const usualDelimiters = ",;\t|"

// findDelimiter returns the start of a layout: its delimiter, and the lines that are known to stand above the header.
func (s *csvSource) findDelimiter() (layout, error) {
	l := layout{syntax: syntax{delimiter: s.options.delimiter(), quoting: s.options.quoting()}}
	if s.options.SkipRows != nil {
		l.skipped = *s.options.SkipRows
	} else {
		err := s.file.read(l.readSepLine)
		if err != nil {
			return layout{}, err
		}
	}
	if l.delimiter != 0 {
		return l, nil
	}

	var best sample
	for i, delimiter := range []byte(usualDelimiters) {
		l.delimiter = delimiter
		candidate := s.bestSample(l)
		if i == 0 || candidate.beats(best, s.columns) {
			best = candidate
		}
	}

	l.delimiter = best.delimiter
	if s.namedTSV && len(best.records) > 0 && len(best.records[0].cells) == 1 {
		l.delimiter = '\t' // it may have one column, with commas in it
	}
	return l, nil
}

// readSepLine takes the delimiter from the line "sep=;", which Excel reads and some programs write.
func (l *layout) readSepLine(text *bufio.Reader) error {
	const prefix = "sep="
	head, _ := text.Peek(len("sep=;\n"))
	if len(head) < len("sep=;\n") || !strings.EqualFold(string(head[:len(prefix)]), prefix) {
		return nil
	}

	delimiter := head[len(prefix)]
	if ending := head[len(prefix)+1]; ending != '\r' && ending != '\n' {
		return nil
	}

	l.skipped = 1
	if l.delimiter == 0 {
		l.delimiter = delimiter
	}
	return nil
}

// bestSample tries the other quotings too, to keep a stray quote from counting against the right delimiter.
func (s *csvSource) bestSample(l layout) sample {
	best := takePaddedSample(s.file, l)
	if best.err == nil || s.options.namesQuoting() {
		return best
	}

	for _, other := range []quoting{backslashed, unquoted} {
		l.quoting = other
		candidate := takePaddedSample(s.file, l)
		if candidate.beats(best, s.columns) {
			best = candidate
		}
	}
	return best
}

func (s sample) beats(other sample, columns []*schema.Column) bool {
	return slices.Compare(s.rank(columns), other.rank(columns)) > 0
}

// rank says how much a sample looks like a table, the weightiest sign first.
func (s sample) rank(columns []*schema.Column) []int {
	namedColumns := 0
	for _, r := range s.records {
		namedColumns = max(namedColumns, r.namedColumns(columns))
	}

	evenlyDivided := 0
	if s.width > 1 {
		evenlyDivided = s.regular
	}

	isSound := s.err == nil
	return []int{namedColumns, evenlyDivided, count(isSound), s.width}
}
