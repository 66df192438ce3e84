package names

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Identifier quotes a name for SQL.
func Identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

var plainWord = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// JoinForSQL spells a dotted name as a person would in a query, with quotes only where they are needed. Keywords are in lower case.
func JoinForSQL(parts, keywords []string) string {
	spelled := slices.Clone(parts)
	for i, part := range parts {
		if !plainWord.MatchString(part) || slices.Contains(keywords, strings.ToLower(part)) {
			spelled[i] = Identifier(part)
		}
	}
	return strings.Join(spelled, ".")
}

// Literal quotes a text for SQL.
func Literal(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.ContainsRune(text, 0) {
		return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
	}
	return quoted
}

// Glob spells a path so that DuckDB takes none of it as a pattern.
func Glob(path string) string {
	return strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(path)
}

// IsWordRune reports whether a character can be part of a name in SQL without quotes.
func IsWordRune(r rune) bool {
	return r == '_' || r == '$' || r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r)
}

// CreateView is the statement that makes a view.
func CreateView(name Table, query string, columnNames []string) string {
	var columns string
	if len(columnNames) > 0 {
		quoted := make([]string, len(columnNames))
		for i, column := range columnNames {
			quoted[i] = Identifier(column)
		}
		columns = " (" + strings.Join(quoted, ", ") + ")"
	}

	lastLine := query[strings.LastIndexByte(query, '\n')+1:]
	if strings.Contains(lastLine, "--") {
		query += "\n" // or the semicolon could be part of a comment
	}
	return "CREATE OR REPLACE VIEW " + name.SQL() + columns + " AS " + query + ";"
}

// CreateSchema is the statement that makes a schema unless it exists, with a semicolon and a newline.
func CreateSchema(name string) string {
	return "CREATE SCHEMA IF NOT EXISTS " + Identifier(name) + ";\n"
}

// CommentOnView is the statement that gives a view its comment, with a semicolon and a newline. It is empty if that is.
func CommentOnView(name Table, comment string) string {
	if comment == "" {
		return ""
	}
	return "COMMENT ON VIEW " + name.SQL() + " IS " + Literal(comment) + ";\n"
}
