// Package simulation runs the real writers, readers, merging and gc over a store that fails in every
// way that a real one can, in fake time, and checks the history that comes of it. It is all tests.
//
// A seed fixes the faults and the work, but not Go's scheduling, so run a seed that has failed many times.
package simulation
