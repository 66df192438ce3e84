// Package rows checks rows as people have them (CSV, TSV, JSON, Arrow) against a table, and writes them
// in one exact form for the engine to load. DuckDB's own readers would round a number that does not fit,
// guess at what is ambiguous, and could not say on which line a bad value stood.
//
// A file goes through three steps. Open finds out how it is written, File.Columns infers types for
// it, and File.Convert passes each row through an Encoder. A stream goes straight to an Encoder,
// by way of EachLine or ReadArrow. ReadSQL then gives the SQL that reads what the Encoder wrote.
package rows
