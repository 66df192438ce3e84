package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

var (
	// ErrMemory means that a query did not fit in the engine's budget.
	ErrMemory = errors.New("DuckDB ran out of memory")
	// ErrRestarted means that another session's failure has taken the instance down.
	ErrRestarted = errors.New("DuckDB failed on another query, and has been restarted")
)

// raised marks the messages of our own calls to error(), which need no more said.
const raised = "rlfs: "

// Raise is an expression that fails the query with the text that message evaluates to.
func Raise(message string) string { return "error(" + names.Literal(raised) + " || " + message + ")" }

// duckDBError is what DuckDB said while it read a stream's batch. It is explained as if the session had read that.
type duckDBError struct{ error }

// explain turns one of DuckDB's errors into one for the user, and notes if it has invalidated the instance.
func (s *Session) explain(err error) error {
	if err == nil {
		return nil
	}
	message := err.Error()
	failure := s.streams.failure()
	if inner, ok := errors.AsType[duckDBError](failure); ok {
		message = inner.Error()
		failure = nil
	}
	s.noteInvalidation(message)

	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	if failure != nil {
		return failure
	}
	if s.bystander {
		return ErrRestarted
	}
	return classify(message, s.memorySetting)
}

func (s *Session) noteInvalidation(message string) {
	// A session that finds the instance invalidated, with no fatal error of its own before, is not to blame.
	if !s.invalidated && strings.Contains(message, "database has been invalidated") {
		s.bystander = true
	}
	if strings.Contains(message, "FATAL Error") || strings.Contains(message, "INTERNAL Error") {
		s.invalidated = true
	}
}

// classify cuts DuckDB's message down to its cause, since the SQL that it quotes is ours, and gives it a kind.
func classify(message, memorySetting string) error {
	for _, trailer := range []string{"\n\nLINE ", "\n\nStack Trace", "\n\nPossible solutions"} {
		message, _, _ = strings.Cut(message, trailer)
	}
	if _, own, ok := strings.Cut(message, "Error: "+raised); ok {
		return fault.Invalid.Errorf("%s", own)
	}

	message = oneLine(message)
	class, _, _ := strings.Cut(message, " Error: ")
	switch class {
	case "Out of Memory":
		if memorySetting == "" {
			return fmt.Errorf("%w (%s)", ErrMemory, message)
		}
		return fmt.Errorf("%w (%s); give it more, with %s", ErrMemory, message, memorySetting)
	case "IO", "FATAL", "INTERNAL", "TransactionContext":
		return errors.New(message)
	default:
		return fault.Invalid.Errorf("%s", message)
	}
}

func oneLine(message string) string { return strings.Join(strings.Fields(message), " ") }
