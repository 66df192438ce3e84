package main

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// size is a flag that takes bytes, such as 512MiB.
type size int64

func (s *size) Type() string   { return "SIZE" }
func (s *size) String() string { return strings.ReplaceAll(humanize.IBytes(uint64(*s)), " ", "") }

func (s *size) Set(text string) error {
	const largest = math.MaxInt64 / 8 // so that arithmetic on a size cannot overflow

	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes > largest {
		return errors.New("give a size, such as 512MiB or 10GiB")
	}
	*s = size(bytes)
	return nil
}

// budget is a size of memory, which must be enough to work in.
type budget struct{ size }

const leastMemory = 32 << 20

func (b *budget) bytes() int64 { return int64(b.size) }

func (b *budget) Set(text string) error {
	if err := b.size.Set(text); err != nil {
		return err
	}
	if b.size < leastMemory {
		return errors.New("give at least 32MiB")
	}
	return nil
}

// span is a flag that takes a duration, which may begin with days.
type span time.Duration

var leadingDays = regexp.MustCompile(`^(\d{1,5})d(.*)$`)

func (s *span) Type() string { return "DURATION" }

// String leaves out the units at the end that are zero: 1h, and not 1h0m0s.
func (s *span) String() string {
	if *s == 0 {
		return "0"
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(time.Duration(*s).String())
}

func (s *span) Set(text string) error {
	duration, isDuration := parseSpan(text)
	if !isDuration {
		return errors.New("give a duration, such as 250ms, 30s, 12h or 7d")
	}
	*s = span(duration)
	return nil
}

func parseSpan(text string) (time.Duration, bool) {
	days, rest := cutDays(text)
	duration, err := time.ParseDuration(rest)
	overflows := days+duration < 0
	return days + duration, err == nil && duration >= 0 && !overflows
}

// cutDays takes off the days, which time.ParseDuration does not know.
func cutDays(text string) (days time.Duration, rest string) {
	match := leadingDays.FindStringSubmatch(text)
	if match == nil {
		return 0, text
	}

	count, _ := strconv.Atoi(match[1]) // at most five digits
	rest = "0" + match[2]              // which is a duration even if nothing follows the days
	return time.Duration(count) * 24 * time.Hour, rest
}

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

// oneOf returns a choice whose default is the first word.
func oneOf(allowed ...string) choice { return choice{value: allowed[0], allowed: allowed} }

func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }
func (c *choice) String() string { return c.value }

func (c *choice) Set(text string) error {
	if !slices.Contains(c.allowed, text) {
		return fmt.Errorf("give one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = text
	return nil
}

// number is a flag that takes a whole number, and is nil until it is set.
type number struct{ value *int64 }

func (n *number) Type() string { return "N" }

func (n *number) String() string {
	if n.value == nil {
		return ""
	}
	return strconv.FormatInt(*n.value, 10)
}

func (n *number) Set(text string) error {
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil || value < 0 {
		return errors.New("give a whole number, 0 or more")
	}
	n.value = &value
	return nil
}
