// Package snapshots resolves numbers, times and tags to what a lake held then. It only lists and reads.
//
// [Roots] opens roots over one shared cache. A [Lake] is one root, or several joined by name; a [Point]
// is one snapshot of each of its roots; a [Table] is a table at a point, with a [Part] for each root that
// has it. Points and tables hold only numbers and small records. Every read goes to the root's newest
// state, which answers for all kept snapshots, so nothing here pins memory or objects in the store.
//
// Test errors with errors.Is against [ErrNotFound] and the sentinels beside it. The records that tables and
// snapshots carry have their names in package catalog.
//
// Some methods are plumbing, exported only for rlfs's own packages: [Root.Read], [Snapshot.Read], [Root.Known],
// [Root.Data], [Root.Places], [Roots.Sample], [TableData.Expect], [TableData.ExpectOf], [TableData.Foresee],
// [TableData.Footer], [TableData.SaveSegments], [Part.FirstFiles], [Part.SaveEdited] and [Part.SaveSome].
package snapshots
