package main

import (
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

func (a *app) applyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "apply ROOT FILE",
		Short: "Make several changes, over several tables, in one commit",
		Long: `Make several changes, over several tables, in one commit or not at all.

FILE, or - for standard input, holds the JSON that the writer's Commit call takes. A file to append
is named by "path", which starts at FILE's folder.`,
		Example: `  rlfs apply lake - <<'END'
  {"mutations": [
    {"delete": {"table": "orders", "where": "id = 42"}},
    {"append": {"table": "refunds", "create": true, "files": [{"path": "refunds.csv"}]}}
  ]}
  END`,
		Args: cobra.ExactArgs(2),
	}
	commit := a.newCommitFlags(command)

	command.RunE = func(command *cobra.Command, args []string) error {
		request, err := readRequest(args[1])
		if err != nil {
			return err
		}

		// The flags win over the file, but the file's author wins over the default.
		if request.Author != "" && !command.Flags().Changed("author") {
			commit.request.Author = ""
		}
		proto.Merge(request, commit.request)
		commit.request = request
		return commit.send(command.Context(), args[0])
	}
	return command
}

// readRequest reads a commit's JSON. The paths in it start at its own folder.
func readRequest(path string) (*api.CommitRequest, error) {
	text, err := readRequestText(path)
	if err != nil {
		return nil, err
	}
	if len(text) > api.MaxCommitBytes {
		return nil, fault.Invalid.Errorf("%s is over the limit of 64 MiB for one commit; split it", path)
	}

	request := &api.CommitRequest{}
	if err := protojson.Unmarshal(text, request); err != nil {
		return nil, fault.Usage.Errorf(`%s is not of the form {"mutations": [...]}: %w`, path, err)
	}
	if len(request.Mutations) == 0 {
		return nil, fault.Usage.Errorf("%s has no mutations", path)
	}

	for _, file := range request.Files() {
		local := file.GetPath()
		if local != "" && !filepath.IsAbs(local) {
			file.Source = &api.File_Path{Path: filepath.Join(filepath.Dir(path), local)}
		}
	}
	return request, nil
}

// readRequestText follows a byte order mark, and stops one byte past the limit for a commit.
func readRequestText(path string) ([]byte, error) {
	file := os.Stdin
	if path != standardInput {
		opened, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		file = opened
	}

	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	return io.ReadAll(io.LimitReader(decoded, api.MaxCommitBytes+1))
}
