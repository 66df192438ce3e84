// Package lsm keeps a sorted key-value map in an object store, for one writer and any number of readers.
//
// Changes go to a log of numbered slots, each written once by put-if-absent. The writer folds the log
// into sorted tables (SSTs) and names them in a manifest. The state is the newest manifest plus the
// log after it. docs/storage.md states the invariants; comments here cite them by name.
package lsm
