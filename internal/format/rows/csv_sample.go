package rows

import (
	"bufio"
	"slices"
	"strings"
)

// layout is how a CSV file is arranged.
type layout struct {
	syntax
	// quotesAll is set if every field is quoted, so that "" cannot stand out as empty text.
	quotesAll bool
	// skipped is how many lines stand above the header.
	skipped int
	// headerLine is that of the header, or of the first record if there is none.
	headerLine int
	// quotedHeader is set if any field on that line is quoted.
	quotedHeader bool
	// header has a name for each field, or "" for one without.
	header []string
}

// scan returns a scanner that stands at the header.
func (l layout) scan(text *bufio.Reader) *csvScanner {
	s := &csvScanner{text: text, syntax: l.syntax}
	for s.line < l.skipped {
		if _, err := s.read(); err != nil {
			break
		}
	}
	return s
}

// A sample has at most sampleRecords, and ends once it has MaxLine bytes.
const sampleRecords = 200

// sample is the first records of a file that are not blank, read one way.
type sample struct {
	layout
	records []record
	// err is what ended the sample early, if anything did.
	err error
	// width is the usual number of fields, and regular how many records have it.
	width, regular int
}

func takeSample(file *textFile, l layout) sample {
	s := sample{layout: l}
	s.err = file.read(s.readRecords)

	counts := map[int]int{}
	for _, r := range s.records {
		width := len(r.cells)
		counts[width]++

		isWiderAndAsCommon := counts[width] == s.regular && width > s.width
		if counts[width] > s.regular || isWiderAndAsCommon {
			s.width = width
			s.regular = counts[width]
		}
	}
	return s
}

func (s *sample) readRecords(text *bufio.Reader) error {
	scanner := s.scan(text)
	size := 0
	for len(s.records) < sampleRecords && size < MaxLine {
		r, err := scanner.next()
		if err != nil {
			return ignoreEOF(err)
		}

		size += len(scanner.bytes)
		if r.filled() > 0 {
			s.records = append(s.records, r)
		}
	}
	return nil
}

// takePaddedSample is takeSample for a file that may have a space after each delimiter.
func takePaddedSample(file *textFile, l layout) sample {
	s := takeSample(file, l)
	if !s.isPadded() {
		return s
	}
	l.padded = true
	return takeSample(file, l)
}

// isPadded goes by the first record of the usual width, which is most often the header.
func (s sample) isPadded() bool {
	if s.width <= 1 {
		return false
	}

	first := slices.IndexFunc(s.records, func(r record) bool { return len(r.cells) == s.width })
	for _, c := range s.records[first].cells[1:] {
		if !strings.HasPrefix(c.text, " ") {
			return false
		}
	}
	return true
}
