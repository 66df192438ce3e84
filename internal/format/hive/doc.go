// Package hive finds the data files in what a user points at, in the layout that Hive began and Spark,
// DuckDB and most exports follow: a folder of parts, where a subfolder named key=value gives its files a column.
//
// It passes over what such jobs leave beside their data. A marker, such as _SUCCESS, tracks the job's work.
// A sidecar, such as a manifest, describes the data. It refuses the folder of a Delta or Iceberg table and
// the like, whose files also hold rows that have been deleted.
package hive
