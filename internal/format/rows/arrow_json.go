package rows

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Arrow is written as JSON only to report a row, or for a column of type JSON.

func (r *arrowRow) text() ([]byte, error) {
	text, err := r.rewind().appendJSON(r.buffer[:0])
	if err != nil {
		return nil, fault.Invalid.Errorf("%w", err)
	}
	r.buffer = text
	return text, nil
}

func (v *arrowValue) appendJSON(out []byte) ([]byte, error) {
	switch {
	case v.valueKind == objectKind:
		return v.appendAll(out, '{', '}', v.appendMember)
	case v.valueKind == arrayKind:
		return v.appendAll(out, '[', ']', v.appendNext)
	case v.valueKind == stringKind && !v.isDocument:
		return jsontext.AppendQuote(out, v.spelt)
	}
	return append(out, v.spelt...), nil
}

func (v *arrowValue) appendAll(out []byte, opening, closing byte, appendOne func([]byte) ([]byte, error)) ([]byte, error) {
	out = append(out, opening)
	for isFirst := true; !v.isDone(); isFirst = false {
		if !isFirst {
			out = append(out, ',')
		}

		var err error
		out, err = appendOne(out)
		if err != nil {
			return nil, err
		}
	}
	return append(out, closing), nil
}

func (v *arrowValue) appendMember(out []byte) ([]byte, error) {
	name, err := v.nextName()
	if err != nil {
		return nil, err
	}
	out, _ = jsontext.AppendQuote(out, name) // names are UTF-8
	out = append(out, ':')

	out, err = v.appendNext(out)
	if err == nil {
		return out, nil
	}
	if _, namesColumn := errors.AsType[refusal](err); namesColumn || v.isMap {
		return nil, err
	}
	return nil, fmt.Errorf("column %s: %w", name, err)
}

func (v *arrowValue) appendNext(out []byte) ([]byte, error) {
	if len(out) > MaxLine {
		return nil, ErrLongLine
	}

	next, err := v.advance()
	if err != nil {
		return nil, err
	}
	return next.appendJSON(out)
}
