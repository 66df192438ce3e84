package scalar

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

var (
	errMalformed = errors.New("it is not written as a value of that type")
	errRange     = errors.New("it is out of range")
	errRounded   = errors.New("it would be rounded")
	errBackslash = errors.New(`a backslash must begin a byte such as \x5C`)
)

// ParseValue reads a leaf column's value from text. It never rounds.
func ParseValue(c *schema.Column, text string) (Key, error) {
	key, err := parseValue(c, text)
	if err != nil {
		return nil, misfit(c, text, err)
	}
	return key, nil
}

func misfit(c *schema.Column, text string, reason error) error {
	return fmt.Errorf("%q does not fit %s: %w", names.Abbreviate(text), schema.TypeSQL(c), reason)
}

// Fits reports whether ParseValue would succeed, without the cost of a message.
func Fits(c *schema.Column, text string) bool {
	_, err := parseValue(c, text)
	return err == nil
}

func parseValue(c *schema.Column, text string) (Key, error) {
	switch c.Kind {
	case schema.Varchar:
		if !utf8.ValidString(text) {
			return nil, errors.New("it is not UTF-8")
		}
		return append(Key{}, text...), nil // never nil, which stands for NULL
	case schema.JSON:
		if !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
			return nil, errMalformed
		}
		return Key(text), nil
	case schema.Blob, schema.Geometry:
		return parseBlob(text)
	case schema.UUID:
		id, err := uuid.Parse(text)
		if err != nil {
			return nil, errMalformed
		}
		return id[:], nil
	case schema.Boolean:
		return parseBoolean(text)
	case schema.Float32, schema.Float64:
		return parseFloat(text, schema.Bits(c))
	case schema.Interval:
		return parseInterval(text)
	default:
		return parseExactCount(c, text)
	}
}

func parseExactCount(c *schema.Column, text string) (Key, error) {
	key, exact, err := parseCount(c, text)
	if err != nil {
		return nil, err
	}
	if !exact {
		return nil, errRounded
	}
	if !inRange(c, key) {
		return nil, errRange
	}
	return key, nil
}

// parseCount reads a value whose key is an integer. One that is not exact is rounded down.
func parseCount(c *schema.Column, text string) (key Key, exact bool, err error) {
	switch {
	case schema.FamilyOf(c) == schema.Integers || c.Kind == schema.Decimal:
		return parseScaled(text, int(c.Scale))
	case schema.IsNested(c) || c.Kind == schema.Null:
		return nil, false, errMalformed
	}
	return parseTemporal(c, text)
}

// ParseBound reads one end of a range of a column's values, both ends included. Unlike a value, an
// end may lie between two values or beyond them all.
func ParseBound(c *schema.Column, text string, upper bool) (Key, error) {
	switch schema.FamilyOf(c) {
	case schema.Other:
		return ParseValue(c, text)
	case schema.Floats:
		f, err := strconv.ParseFloat(text, schema.Bits(c))
		if err != nil && !errors.Is(err, strconv.ErrRange) { // out of range, f is an infinity
			return nil, misfit(c, text, errMalformed)
		}
		return FloatBound(f, upper), nil
	default:
		key, exact, err := parseCount(c, text)
		if err != nil {
			return nil, misfit(c, text, err)
		}
		if !exact && !upper {
			return successor(key), nil
		}
		return key, nil
	}
}

func parseBoolean(text string) (Key, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1":
		return IntKey(1), nil
	case "false", "f", "no", "n", "0":
		return IntKey(0), nil
	}
	return nil, errMalformed
}

// parseBlob reads bytes as DuckDB prints them: ASCII, and \xAB for any byte.
func parseBlob(text string) (Key, error) {
	const escapeLength = len(`\xAB`)
	key := make(Key, 0, len(text))
	for text != "" {
		if text[0] != '\\' {
			key = append(key, text[0])
			text = text[1:]
			continue
		}

		if len(text) < escapeLength || text[1] != 'x' {
			return nil, errBackslash
		}
		var err error
		key, err = hex.AppendDecode(key, []byte(text[2:escapeLength]))
		if err != nil {
			return nil, errBackslash
		}
		text = text[escapeLength:]
	}
	return key, nil
}

// Widen returns a value as one of a type that Widens its own.
func Widen(from, to *schema.Column, key Key) (Key, error) {
	if key == nil || schema.FamilyOf(from) == schema.Floats {
		return key, nil
	}
	return ParseValue(to, Format(from, key))
}

// Format writes a value as text that ParseValue and DuckDB both read back exactly.
func Format(c *schema.Column, key Key) string {
	switch family := schema.FamilyOf(c); {
	case c.Kind == schema.Varchar, c.Kind == schema.JSON:
		return string(key)
	case c.Kind == schema.Blob, c.Kind == schema.Geometry:
		return formatBlob(key)
	case c.Kind == schema.UUID && len(key) == len(uuid.Nil):
		return uuid.UUID(key).String()
	case c.Kind == schema.Boolean:
		return strconv.FormatBool(key.Int() != 0)
	case c.Kind == schema.Interval:
		return formatInterval(key)
	case family == schema.Floats:
		return formatFloat(key.Float(), schema.Bits(c))
	case family == schema.Integers, family == schema.Decimals:
		return formatScaled(key, int(c.Scale))
	}
	return formatTemporal(c, key.Int())
}

func formatBlob(key Key) string {
	var out strings.Builder
	for _, b := range key {
		if b < ' ' || b > '~' || b == '\\' || b == '\'' || b == '"' {
			fmt.Fprintf(&out, `\x%02X`, b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

// FormatJSON writes a value as JSON: a number or a boolean where JSON has one, otherwise Format's text.
func FormatJSON(c *schema.Column, key Key) jsontext.Value {
	text := Format(c, key)
	needsNoQuotes := schema.IsNumber(c) || c.Kind == schema.Boolean
	if needsNoQuotes && jsontext.Value(text).IsValid() { // nan and inf are not valid
		return jsontext.Value(text)
	}
	quoted, _ := jsontext.AppendQuote(nil, text) // a bound that is not UTF-8 gets U+FFFD
	return quoted
}
