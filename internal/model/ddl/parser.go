// Package ddl reads the SQL in which users declare types, columns, defaults and partition keys.
package ddl

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// parser reads the little of SQL that declares columns. It keeps its first error and drops the rest of
// the text, so every later step finds nothing, and only finish needs a check.
type parser struct {
	whole, rest string
	err         error
}

func newParser(text string) *parser { return &parser{whole: text, rest: text} }

func (p *parser) atEnd() bool { return strings.TrimSpace(p.rest) == "" }

// finish returns the first error, or one for text that is left over.
func (p *parser) finish() error {
	if !p.atEnd() {
		p.expected("a comma or the end")
	}
	return p.err
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.rest = ""
}

func (p *parser) expected(what string) {
	found := "the end"
	if rest := strings.TrimSpace(p.rest); rest != "" {
		found = strconv.Quote(names.Abbreviate(rest))
	}
	p.fail(fault.Usage.Errorf("in %q: expected %s, but found %s", names.Abbreviate(p.whole), what, found))
}

// span consumes the next run of characters that pass a test.
func (p *parser) span(in func(rune) bool) string {
	text := strings.TrimSpace(p.rest)
	p.rest = strings.TrimLeftFunc(text, in)
	return text[:len(text)-len(p.rest)]
}

// take consumes a run of keywords and signs if all of it comes next, and otherwise nothing.
func (p *parser) take(tokens ...string) bool {
	before := p.rest
	for _, token := range tokens {
		var found bool
		if names.IsWordRune(rune(token[0])) {
			found = strings.EqualFold(p.span(names.IsWordRune), token)
		} else {
			p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), token)
		}
		if !found {
			p.rest = before
			return false
		}
	}
	return true
}

// need is take for a sign that must come next.
func (p *parser) need(sign string) {
	if !p.take(sign) {
		p.expected(strconv.Quote(sign))
	}
}

// quoted consumes text in quotes, if it comes next.
func (p *parser) quoted(quote string) (string, bool) {
	text := strings.TrimSpace(p.rest)
	if !strings.HasPrefix(text, quote) {
		return "", false
	}

	content, rest, closed := names.CutQuoted(text)
	if !closed {
		p.expected("a closing " + quote)
	}
	p.rest = rest
	return content, true
}

func (p *parser) name() string {
	name, isQuoted := p.quoted(`"`)
	if isQuoted {
		return name
	}

	name = p.span(names.IsWordRune)
	if name == "" {
		p.expected("a column's name")
	}
	return name
}

func (p *parser) number() int32 {
	before := p.rest
	n, err := strconv.ParseInt(p.span(unicode.IsDigit), 10, 32)
	if err != nil {
		p.rest = before
		p.expected("a number")
	}
	return int32(n)
}
