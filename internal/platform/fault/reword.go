package fault

// Replacer rewords a message. Advice in a message names an option between marks, as in ‹allow_data›, since a
// library cannot know if a flag or a field sets it. A program's Replacer spells that as its users would.
type Replacer interface{ Replace(message string) string }

// Reword returns an error that differs from err only in its message. If either argument is nil, it returns err.
func Reword(replacer Replacer, err error) error {
	if replacer == nil || err == nil {
		return err
	}
	return &reworded{message: replacer.Replace(err.Error()), cause: err}
}

type reworded struct {
	message string
	cause   error
}

func (e *reworded) Error() string { return e.message }

func (e *reworded) Unwrap() error { return e.cause }
