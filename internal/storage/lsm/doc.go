// Package lsm keeps a sorted key-value map in an object store, for one writer and any number of readers.
//
// Changes go to a log of numbered slots. Each slot holds one entry, and is written once, by put-if-absent.
// The writer flushes the log into sorted tables (SSTs) and names them in a manifest. The state is the
// newest manifest plus the log after it, which is called the tail. A run is SSTs whose keys do not overlap.
// A view reads through layers, newest first: the tail, mostly from memory, and then the manifest's runs.
//
// An epoch is one writer's stretch of the log, and is numbered by its first slot. If the writer before
// did not close, that slot is a fence: it is where the old writer's next put collides. The store needs no
// lease or lock, and no clock has a say in who may write.
//
// docs/storage.md states the invariants; comments here cite them by name.
package lsm
