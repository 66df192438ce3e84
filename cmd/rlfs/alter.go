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
		change, hasDefault := &api.Alter{Table: args[0]}, command.Flags().Changed("default")
		switch verb, rest := args[1], args[2:]; {
		case verb == "add-column" && len(rest) == 2:
			add := &api.AddColumn{Name: rest[0], Type: rest[1]}
			if change.Kind = (&api.Alter_AddColumn{AddColumn: add}); hasDefault {
				add.Default = value
			}
		case hasDefault:
			return nil, fault.Usage.Errorf("--default goes only with: add-column NAME TYPE")
		case verb == "drop-column" && len(rest) == 1:
			change.Kind = &api.Alter_DropColumn{DropColumn: &api.DropColumn{Name: rest[0]}}
		case verb == "rename-column" && len(rest) == 2:
			change.Kind = &api.Alter_RenameColumn{RenameColumn: &api.RenameColumn{Name: rest[0], NewName: rest[1]}}
		case verb == "set-type" && len(rest) == 2:
			change.Kind = &api.Alter_SetType{SetType: &api.SetType{Name: rest[0], Type: rest[1]}}
		case verb == "partition-by" && len(rest) == 1:
			change.Kind = &api.Alter_PartitionBy{PartitionBy: &api.PartitionBy{Keys: rest[0]}}
		default:
			return nil, fault.Usage.Errorf("after the table comes one of: add-column NAME TYPE, drop-column NAME, rename-column OLD NEW, set-type NAME TYPE, partition-by KEYS")
		}
		return &api.Mutation{Kind: &api.Mutation_Alter{Alter: change}}, nil
	})
}
