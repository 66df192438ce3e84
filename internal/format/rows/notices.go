package rows

// Notice is something that the user should know of how a file was read, as the arguments of fmt.Sprintf.
// Notices with one format are of one kind, so that those of many files can be summed up.
type Notice struct {
	Format string
	Args   []any
}

type notices []Notice

func (n *notices) add(format string, args ...any) {
	*n = append(*n, Notice{Format: format, Args: args})
}

// Notices implements File.
func (n *notices) Notices() []Notice { return *n }
