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
	"github.com/rlfs/rlfs/writer"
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
	c := a.newCommitFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		request, err := readRequest(args[1])
		if err != nil {
			return err
		}
		if request.Author != "" && !command.Flags().Changed("author") {
			c.request.Author = ""
		}
		proto.Merge(request, c.request) // the flags win
		c.request = request
		return c.commit(command.Context(), args[0], func(session *writer.Session, request *api.CommitRequest) (*api.CommitResponse, error) {
			return session.Commit(command.Context(), request)
		})
	}
	return command
}

func readRequest(path string) (_ *api.CommitRequest, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), api.MaxCommitBytes+1))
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
	for _, input := range request.Files() {
		if source, ok := input.Source.(*api.File_Path); ok && source.Path != "" && !filepath.IsAbs(source.Path) {
			source.Path = filepath.Join(filepath.Dir(path), source.Path)
		}
	}
	return request, nil
}
