package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

func (a *app) alterCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "alter ROOT TABLE CHANGE",
		Short: "Add, drop, rename or widen a column, or change the partitioning",
		Long: `Change a table's columns or partitioning. Older snapshots keep theirs. CHANGE is one of:

  add-column NAME TYPE [--default VALUE]
  drop-column NAME
  rename-column OLD NEW
  set-type NAME TYPE        to a type that holds every value of the old one; to any, if all are NULL
  partition-by KEYS         '' for none; rlfs compact then splits the older files

A field of a struct is named by its path, such as address.city.`,
		Example: `  rlfs alter lake orders add-column currency VARCHAR --default EUR
  rlfs alter lake orders rename-column placed placed_at
  rlfs alter lake orders set-type amount 'DECIMAL(18,2)'
  rlfs alter lake orders partition-by 'month(placed_at)'`,
		Args: cobra.RangeArgs(4, 5),
	}
	value := command.Flags().String("default", "", "for add-column, the `VALUE` in the rows so far, and in new rows that lack the column")

	return a.mutating(command, func(args []string) (*api.Mutation, error) {
		var defaultValue *string
		if command.Flags().Changed("default") {
			defaultValue = value
		}

		change, err := parseAlter(args[0], args[1], args[2:], defaultValue)
		if err != nil {
			return nil, err
		}
		return &api.Mutation{Kind: &api.Mutation_Alter{Alter: change}}, nil
	})
}

// parseAlter reads a CHANGE, which is a verb and its operands. The default is nil if none was given.
func parseAlter(table, verb string, operands []string, defaultValue *string) (*api.Alter, error) {
	change := &api.Alter{Table: table}
	switch {
	case verb == "add-column" && len(operands) == 2:
		change.Kind = &api.Alter_AddColumn{AddColumn: &api.AddColumn{Name: operands[0], Type: operands[1], Default: defaultValue}}
	case defaultValue != nil:
		return nil, fault.Usage.Errorf("--default goes only with: add-column NAME TYPE")
	case verb == "drop-column" && len(operands) == 1:
		change.Kind = &api.Alter_DropColumn{DropColumn: &api.DropColumn{Name: operands[0]}}
	case verb == "rename-column" && len(operands) == 2:
		change.Kind = &api.Alter_RenameColumn{RenameColumn: &api.RenameColumn{Name: operands[0], NewName: operands[1]}}
	case verb == "set-type" && len(operands) == 2:
		change.Kind = &api.Alter_SetType{SetType: &api.SetType{Name: operands[0], Type: operands[1]}}
	case verb == "partition-by" && len(operands) == 1:
		change.Kind = &api.Alter_PartitionBy{PartitionBy: &api.PartitionBy{Keys: operands[0]}}
	default:
		return nil, fault.Usage.Errorf("after the table comes one of: add-column NAME TYPE, drop-column NAME, rename-column OLD NEW, set-type NAME TYPE, partition-by KEYS")
	}
	return change, nil
}
