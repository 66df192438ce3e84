// Package stage does the writer's work on Parquet: it checks, edits, splits and merges files, and
// puts them in the store. Nothing here is visible until a commit names it.
//
// A File is a list of fragments, each of which lies in the store or on the local disk. Most changes therefore
// write only a new footer, and keep the rest of the bytes where they are. A Job does the work for one request:
//
//   - Take turns what a user has handed over into files of a table (intake.go).
//   - Reshape and Evolve give a file other columns (reshape.go, evolve.go).
//   - Cut divides a file's rows (cut.go).
//   - Locate finds rows in many files with one query, and Revise gives those new values (locate.go, revise.go).
//   - Select runs a user's query over the lake's tables (tables.go).
//   - Write and Merge make new files with the engine (write.go).
//   - Store moves the local fragments of files to the store (store.go).
package stage
