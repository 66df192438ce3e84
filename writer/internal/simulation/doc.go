// Package simulation runs the real writers, readers, merging and gc over a store that fails in every
// way that a real one can, in fake time, and checks the history that comes of it. It is all tests.
//
// Each seed is one world. During its storm, clients commit, readers read, and writers take over, crash
// and collect, all at once. Then the store heals, and every client must learn its outcome. The answers
// that they and the readers got must be those of a lake without faults.
//
// A seed fixes the faults and the work, but not Go's scheduling, so run a seed that has failed many times:
//
//	go test ./writer/internal/simulation -run Simulation -first-seed 17 -seeds 1 -count 200
//
// .ci/guards checks that the simulation fails when a safety check is taken out.
package simulation
