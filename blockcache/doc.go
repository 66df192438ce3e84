// Package blockcache reads immutable objects through memory and a disk cache, and ahead of scans.
//
// It is plumbing, exported only for rlfs's own packages. A program that wants a lake's files should use package
// fsnode or package snapshots.
//
// An [Object] is read in aligned blocks of [BlockSize]. A block comes from the first of these that
// has it: memory, the disk, a fetch already under way, the store. Blocks that one read misses are
// fetched in one request, checked against the object's checksums, handed to the reader, and only then
// written to disk. The disk cache can be shared by several processes and deleted at any moment.
//
// A [File] is a concatenation of ranges of objects. A [Scan] watches the reads of a table's files
// and fetches what it expects next.
//
// Test errors with errors.Is against [ErrDamaged] and the sentinels beside it.
package blockcache

// Locks are taken in this order: Scan.mu, prefetcher.mu, Cache.mu. None is held during a request to the store.
// The disk cache's locks, disk.mu and then the usage file's, are never held together with those.
