package main

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer"
)

// standardInput stands for that where the name of a file is expected.
const standardInput = "-"

// inputFlags settle what a CSV or JSON file leaves open.
type inputFlags struct {
	read     *api.ReadOptions
	skipRows number
	types    []string
}

// addValueFlags defines the flags that say how to read a value, which capture has too.
func addValueFlags(flags *pflag.FlagSet, read *api.ReadOptions) {
	flags.StringArrayVar(&read.Nulls, "null", nil, "a `TEXT` that means NULL, besides an empty field")
	flags.StringVar(&read.Decimal, "decimal", "", "the decimal `MARK` of numbers that are written as text: a point or a comma")
	flags.StringVar(&read.DateOrder, "date-order", "", "what 03/04/2026 means: `dmy|mdy`")
	flags.StringVar(&read.TimeZone, "time-zone", "", "the `ZONE` of times that are text without an offset, for TIMESTAMPTZ columns")
	flags.StringVar(&read.Epoch, "epoch", "", "the unit of timestamps that are numbers: `s|ms|us|ns`")
}

func newInputFlags(flags *pflag.FlagSet) *inputFlags {
	in := &inputFlags{read: &api.ReadOptions{}}
	flags.StringVar(&in.read.Format, "format", "", "the files' format, if neither name nor content tells: `csv|tsv|json|parquet|arrow`")
	flags.StringVar(&in.read.Delimiter, "delimiter", "", "the `CHAR` between CSV fields")
	flags.StringVar(&in.read.Quote, "quote", "", "the `CHAR` around CSV fields, or none if quotes are plain text")
	flags.StringVar(&in.read.Escape, "escape", "", "the `CHAR` before a quote inside a quoted field: a second quote, or \\ as Spark writes")
	flags.StringVar(&in.read.Encoding, "encoding", "", "the `NAME` of the text's encoding, such as windows-1252")
	flags.Var(&in.skipRows, "skip-rows", "how many lines stand above the header")
	flags.BoolVar(&in.read.NoHeader, "no-header", false, "the first row is data")
	flags.StringVar(&in.read.EmptyRows, "empty-rows", "", "whether CSV rows with no value are rows of NULLs: `keep|skip`")
	flags.BoolVar(&in.read.NoPathKeys, "no-path-keys", false, "key=value folders in the files' paths are not columns")
	addValueFlags(flags, in.read)
	flags.StringArrayVar(&in.types, "type", nil, "`COLUMN=TYPE` for a new column, rather than the type that its values suggest")
	return in
}

func (in *inputFlags) options() (*api.ReadOptions, error) {
	if in.skipRows.value != nil {
		const mostRows = 1 << 30 // the request's field has 32 bits
		in.read.SkipRows = new(int32(min(*in.skipRows.value, mostRows)))
	}

	in.read.Types = map[string]string{}
	for _, pair := range in.types {
		at := strings.LastIndexByte(pair, '=') // a column's name may hold one too
		if at <= 0 {
			return nil, fault.Usage.Errorf("--type %s is not of the form COLUMN=TYPE", pair)
		}
		in.read.Types[pair[:at]] = pair[at+1:]
	}
	return in.read, nil
}

// checkInputs refuses what can be seen to be wrong before any writer is started.
func checkInputs(arguments []string) error {
	first := slices.Index(arguments, standardInput)
	if first >= 0 && slices.Contains(arguments[first+1:], standardInput) {
		return fault.Usage.Errorf("standard input can be read only once")
	}
	if slices.Contains(arguments, "") {
		return fault.Usage.Errorf("the name of a file is empty")
	}
	return nil
}

const queryUsage = "take the rows from this `SQL` over the lake's tables and views, in place of files"

// checkRowSource is checkInputs for a command that takes files or --query.
func checkRowSource(command *cobra.Command, query string, files []string) error {
	hasQuery := command.Flags().Changed("query")
	switch {
	case hasQuery && strings.TrimSpace(query) == "":
		return fault.Usage.Errorf("--query is empty")
	case hasQuery == (len(files) > 0):
		return fault.Usage.Errorf("give either files or --query\nusage: %s", command.UseLine())
	}
	return checkInputs(files)
}

// keyFlag names the columns that identify a row.
type keyFlag []string

func newKeyFlag(flags *pflag.FlagSet) *keyFlag {
	return (*keyFlag)(flags.StringArray("key", nil, "the `COLUMNS` that identify a row"))
}

func (k *keyFlag) columns() ([]string, error) { return names.Split(strings.Join(*k, ","), ',') }

// inputFiles turns arguments into the files of a request.
func (a *app) inputFiles(ctx context.Context, session *writer.Session, arguments []string) ([]*api.File, error) {
	var files []*api.File
	for _, argument := range arguments {
		found, err := a.filesOf(ctx, session, argument)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

// filesOf uploads standard input, or what is at a bucket's URL. It leaves a path for the session to deal with.
func (a *app) filesOf(ctx context.Context, session *writer.Session, argument string) ([]*api.File, error) {
	switch {
	case store.IsURL(argument):
		files, notices, err := session.UploadFrom(ctx, argument)
		a.notify(notices...) // they may explain a failure
		return files, err
	case argument == standardInput:
		file, err := session.Upload(ctx, "standard input", os.Stdin)
		if err != nil {
			return nil, err
		}
		return []*api.File{file}, nil
	}
	return []*api.File{{Source: &api.File_Path{Path: argument}}}, nil
}
