package main

import (
	"bufio"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rlfs/rlfs/internal/job/diff"
)

type diffJSON struct {
	diff.Summary
	// Truncated is set if some list of rows is shorter than its count.
	Truncated bool `json:"truncated"`

	InsertedRows streamedList `json:"inserted"`
	DeletedRows  streamedList `json:"deleted"`
	UpdatedRows  streamedList `json:"updated"`
}

type updateJSON struct {
	Key  rowJSON `json:"key"`
	From rowJSON `json:"from"`
	To   rowJSON `json:"to"`
}

// writeDiffJSON writes one object, whose rows are never all in memory.
func writeDiffJSON(out *bufio.Writer, d *diff.Diff) error {
	all := make([]int, len(d.Shown))
	for i := range all {
		all[i] = i
	}
	rows := func(each func(bool, func([]*string) error) error) streamedList {
		return func(add func(any) error) error {
			return each(true, func(row []*string) error { return add(rowJSON{Diff: d, values: row, positions: all}) })
		}
	}
	updates := func(add func(any) error) error {
		return d.EachUpdated(true, func(u diff.Update) error {
			return add(updateJSON{
				Key:  rowJSON{Diff: d, values: u.Now, positions: d.KeyAt},
				From: rowJSON{Diff: d, values: u.Was, positions: u.Changed},
				To:   rowJSON{Diff: d, values: u.Now, positions: u.Changed},
			})
		})
	}

	whole := diffJSON{
		Summary:      d.Summary,
		Truncated:    max(d.Inserted, d.Deleted, d.Updated) > d.Limit || d.Misfits > 0,
		InsertedRows: rows(d.EachInserted),
		DeletedRows:  rows(d.EachDeleted),
		UpdatedRows:  updates,
	}
	return jsonv2.MarshalEncode(jsontext.NewEncoder(out, jsontext.AllowDuplicateNames(true)), whole) // as a value of type JSON may have
}

// streamedList gives its items as they are written.
type streamedList func(add func(item any) error) error

func (l streamedList) MarshalJSONTo(out *jsontext.Encoder) error {
	if err := out.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	if err := l(func(item any) error { return jsonv2.MarshalEncode(out, item) }); err != nil {
		return err
	}
	return out.WriteToken(jsontext.EndArray)
}

// rowJSON is an object with the values at some positions of a row, which are JSON already.
type rowJSON struct {
	*diff.Diff
	values    []*string
	positions []int
}

func (r rowJSON) MarshalJSONTo(out *jsontext.Encoder) error {
	if err := out.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, at := range r.positions {
		value := "null"
		if r.values[at] != nil {
			value = *r.values[at]
		}
		if err := out.WriteToken(jsontext.String(r.Shown[at].Name)); err != nil {
			return err
		}
		if err := out.WriteValue(jsontext.Value(value)); err != nil {
			return err
		}
	}
	return out.WriteToken(jsontext.EndObject)
}
