package main

import (
	"log"
	"runtime"
	"slices"
)

// session stands in for a test.
type session struct {
	cleanups []func()
	failed   bool
}

func (s *session) Helper()                          {}
func (s *session) Cleanup(cleanup func())           { s.cleanups = append(s.cleanups, cleanup) }
func (s *session) Skipf(format string, args ...any) { s.Fatalf(format, args...) }

func (s *session) Errorf(format string, args ...any) {
	log.Printf(format, args...)
	s.failed = true
}

func (s *session) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	runtime.Goexit()
}

func (s *session) cleanUp() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

// inSession runs work as go test runs a test: in a goroutine of its own, which Fatalf can end.
func inSession(work func(*session)) (passed bool) {
	s := &session{}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer s.cleanUp()
		work(s)
	}()

	<-done
	return !s.failed
}

func must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}
