package engine

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"regexp"
	"strings"
)

// DuckDB's to_json parses each value of type JSON and writes it again, which rounds its numbers to doubles.
// So such a value, however deep it lies, goes through to_json as text, in a union whose tag is jsonMark:
// [0.10] comes out as {"<jsonMark>":"[0.10]"}. StrictJSON then puts the text in that object's place.

// jsonMark is random, so that no data can pass for a marked value.
var jsonMark = "json_" + rand.Text()

const jsonString = `"(?:[^"\\]|\\.)*"`

// Most of these match quoted text too, so that what is inside it is passed over.
var (
	markedJSON = regexp.MustCompile(`\{"` + jsonMark + `":(?:` + jsonString + `|null)\}`)
	bareFloat  = regexp.MustCompile(jsonString + `|-?NaN|-?Infinity`)
	// laxJSON matches what DuckDB allows in a value of type JSON, and the standard does not.
	laxJSON = regexp.MustCompile(jsonString + `|,\s*[\]}]|(?i:-?nan|-?inf(?:inity)?)`)

	// jsonType matches JSON in the SQL of a type. A field of that name has a space after it.
	jsonType = regexp.MustCompile(`"[^"]*"|'[^']*'|\bJSON(?:[,)\[]|$)`)
	// unnamedStruct matches the type of a row such as (1, 2), which SQL cannot cast to.
	unnamedStruct = regexp.MustCompile(`STRUCT\((?:\w+|TIME\w* WITH TIME ZONE)[,()\[]`)
)

// MarkJSON wraps a value of some type for to_json, so that the JSON in it stays as it is written.
// The result of to_json must go through StrictJSON.
func MarkJSON(value, sqlType string) string {
	if !strings.Contains(sqlType, "JSON") || unnamedStruct.MatchString(sqlType) {
		return value
	}
	asText := replaceJSONType(sqlType, "VARCHAR")
	if asText == sqlType {
		return value
	}

	marked := replaceJSONType(sqlType, "UNION("+jsonMark+" VARCHAR)")
	cast := "CAST(CAST(" + value + " AS " + asText + ") AS " + marked + ")"
	if sqlType == "JSON" { // a cast would make of NULL a union that holds NULL
		return "CASE WHEN " + value + " IS NOT NULL THEN " + cast + " END"
	}
	return cast
}

func replaceJSONType(sqlType, other string) string {
	return jsonType.ReplaceAllStringFunc(sqlType, func(token string) string {
		rest, isJSON := strings.CutPrefix(token, "JSON")
		if !isJSON {
			return token
		}
		return other + rest
	})
}

// StrictJSON finishes what to_json has written. It quotes the NaN and Infinity that DuckDB writes bare,
// and that JSON does not have, and it unwraps what MarkJSON has wrapped.
func StrictJSON(text string) string {
	if strings.Contains(text, "NaN") || strings.Contains(text, "Infinity") {
		text = bareFloat.ReplaceAllStringFunc(text, quoteBare)
	}
	if strings.Contains(text, jsonMark) {
		text = markedJSON.ReplaceAllStringFunc(text, unmark)
	}
	return text
}

func quoteBare(token string) string {
	if token[0] == '"' {
		return token
	}
	return `"` + token + `"`
}

// unmark returns the JSON in a marked value, on one line. Text that is not JSON at all stays a string.
func unmark(marked string) string {
	quoted := marked[len(`{"":`)+len(jsonMark) : len(marked)-len("}")]
	var text string
	if err := json.Unmarshal([]byte(quoted), &text); err != nil {
		return quoted
	}
	if !json.Valid([]byte(text)) {
		text = laxJSON.ReplaceAllStringFunc(text, tighten)
	}

	var line bytes.Buffer
	if err := json.Compact(&line, []byte(text)); err != nil {
		return quoted
	}
	return line.String()
}

// tighten drops a trailing comma, and spells a float that is no number as to_json's are spelled.
func tighten(token string) string {
	switch {
	case token[0] == '"':
		return token
	case token[0] == ',':
		return token[1:]
	case strings.HasSuffix(strings.ToLower(token), "nan"):
		return `"NaN"`
	case token[0] == '-':
		return `"-Infinity"`
	default:
		return `"Infinity"`
	}
}
