// Package presence tells whether the writer that holds a root is still running. It only spares a
// live writer from being displaced, and a new one from waiting for a dead one: the log is the fence.
//
// A writer on this machine is looked up by its process id (process.go). Any writer also keeps a heartbeat,
// an object that it writes again every few seconds (heartbeat.go), and which others can watch (watch.go).
package presence

import "time"

const (
	// Folder holds each running writer's heartbeat.
	Folder = "writer/"
	// Interval is the time between heartbeats.
	Interval = 5 * time.Second
	// Expiry is the silence after which a writer counts as dead.
	Expiry = 3 * Interval
)
