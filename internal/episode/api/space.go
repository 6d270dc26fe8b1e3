package api

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"etude/internal/episode/wire"
	"etude/internal/suggest"
)

// A Space is the values that a host takes as an action, or as an argument of a call of its own.
type Space struct {
	kind string
	// A box has a bound for each of its numbers.
	shape     []int
	low, high []float64
	whole     bool
	// choices are a text's, if it has any.
	choices []string
	// parts are a tuple's, or a dict's in the order of their names.
	names []string
	parts []Space
}

const (
	mostNumbers = 1 << 22
	// Whole numbers beyond this are not exact as float64.
	mostWhole = 1 << 53
)

// ParseSpace reads a space as docs/hosts.md writes it.
func ParseSpace(given any) (s Space, err error) {
	var parts []any
	switch s.kind = wire.Get[string](given, "kind"); s.kind {
	case "any":
	case "text":
		s.choices = words(given, "choices")
	case "box":
		err = s.readBox(given)
		return s, err
	case "tuple":
		parts = wire.Get[[]any](given, "items")
	case "dict":
		fields := wire.Get[wire.Map](given, "fields")
		s.names = slices.Sorted(maps.Keys(fields))
		for _, name := range s.names {
			parts = append(parts, fields[name])
		}
	default:
		return s, errors.New(suggest.Unknown("kind of space", s.kind, []string{"box", "text", "tuple", "dict", "any"}))
	}
	s.parts = make([]Space, len(parts))
	for i := 0; err == nil && i < len(parts); i++ {
		s.parts[i], err = ParseSpace(parts[i])
	}
	return s, err
}

func (s *Space) readBox(given any) error {
	count := 1
	for _, size := range wire.Get[[]any](given, "shape") {
		length := int(min(wire.Get[int64](size), mostNumbers+1))
		if s.shape, count = append(s.shape, length), count*length; count < 1 || count > mostNumbers {
			return fmt.Errorf("a box holds 1 to %d numbers", mostNumbers)
		}
	}
	s.whole = wire.Get[bool](given, "whole")
	for key, into := range map[string]*[]float64{"low": &s.low, "high": &s.high} {
		bounds, _, err := flatten(wire.Get[any](given, key), nil)
		if len(bounds) == 1 {
			bounds = slices.Repeat(bounds, count)
		}
		if *into = bounds; err != nil || len(bounds) != count {
			return fmt.Errorf("a box's %s is one number, or has the box's shape", key)
		}
	}
	for i := range count {
		if s.whole {
			s.low[i], s.high[i] = math.Ceil(max(s.low[i], -mostWhole)), math.Floor(min(s.high[i], mostWhole))
		}
		if !(s.low[i] <= s.high[i]) {
			return errors.New("a box's low is over its high")
		}
	}
	return nil
}

// Fit returns an action as its host reads it. A real number beyond its bounds is
// brought to the nearer one, as a motor would; anything else amiss is an error.
func (s Space) Fit(value any) (any, error) { return s.check(value, true) }

func (s Space) check(value any, limiting bool) (any, error) {
	switch s.kind {
	case "box":
		return s.checkBox(value, limiting)
	case "text":
		if s.choices != nil {
			return oneOf("word", value, s.choices)
		}
		return text(Layout{}, value)
	case "any":
		return value, nil
	}
	items, err := s.split(value)
	if err != nil {
		return nil, err
	}
	checked := make([]any, len(items))
	for i, part := range s.parts {
		if checked[i], err = part.check(items[i], limiting); err != nil {
			return nil, fmt.Errorf("%s: %w", s.label(i), err)
		}
	}
	return s.join(checked), nil
}

func (s Space) checkBox(value any, limiting bool) (any, error) {
	// One number is as clear in a list as alone, and environments' own manuals mix the two.
	if alone, _, err := flatten(value, nil); err == nil && len(alone) == 1 && len(s.low) == 1 {
		value = wire.NewArray(wire.Float64, s.shape, alone)
	}
	values, err := numbers(value, s.shape, -math.MaxFloat64, math.MaxFloat64)
	if err != nil {
		return nil, err
	}
	for i, v := range values {
		// No message holds the value, so that episodes that fail alike share a cause.
		if values[i] = min(max(v, s.low[i]), s.high[i]); s.whole && v != math.Trunc(v) || values[i] != v && (s.whole || !limiting) {
			return nil, fmt.Errorf("want %s", s)
		}
	}
	return s.box(values), nil
}

func (s Space) box(values []float64) any {
	switch {
	case s.shape == nil && s.whole:
		return int64(values[0])
	case s.shape == nil:
		return values[0]
	case s.whole:
		return wire.NewArray(wire.Int64, s.shape, values)
	}
	return wire.NewArray(wire.Float64, s.shape, values)
}

// split returns a tuple's items, or a dict's in the order of their names.
func (s Space) split(value any) (items []any, err error) {
	switch v := value.(type) {
	case []any:
		if s.kind == "tuple" && len(v) == len(s.parts) {
			return v, nil
		}
	case wire.Map:
		if s.kind == "dict" && slices.Equal(slices.Sorted(maps.Keys(v)), s.names) {
			for _, name := range s.names {
				items = append(items, v[name])
			}
			return items, nil
		}
	}
	if s.kind == "dict" {
		return nil, fmt.Errorf("want a dict with just the keys %s", strings.Join(s.names, ", "))
	}
	return nil, fmt.Errorf("want a list or a tuple of %d", len(s.parts))
}

func (s Space) join(items []any) any {
	if s.kind == "tuple" {
		return items
	}
	fields := wire.Map{}
	for i, name := range s.names {
		fields[name] = items[i]
	}
	return fields
}

func (s Space) label(part int) string {
	if s.kind == "dict" {
		return strconv.Quote(s.names[part])
	}
	return fmt.Sprint("item ", part)
}

// Sample returns a value of the space: the nearest to the given number in each of a box's places.
func (s Space) Sample(near float64) any {
	switch s.kind {
	case "box":
		if s.whole {
			near = math.Round(near)
		}
		values := make([]float64, len(s.low))
		for i := range values {
			values[i] = min(max(near, s.low[i]), s.high[i])
		}
		return s.box(values)
	case "text":
		return slices.Concat(s.choices, []string{"a"})[0]
	case "any":
		return int64(0)
	}
	items := make([]any, len(s.parts))
	for i, part := range s.parts {
		items[i] = part.Sample(near)
	}
	return s.join(items)
}

// String words the space for API.md and for refusals.
func (s Space) String() string {
	switch s.kind {
	case "box":
		what := "a number"
		if s.whole {
			what = "a whole number"
		}
		if s.shape != nil {
			what = strings.TrimPrefix(what, "a ") + "s of " + describeShape(s.shape)
		}
		return fmt.Sprintf("%s from %s to %s", what, bound(s.low), bound(s.high))
	case "text":
		if s.choices != nil {
			return `one of "` + strings.Join(s.choices, `", "`) + `"`
		}
		return "a text"
	case "any":
		return "any value"
	}
	parts := make([]string, len(s.parts))
	for i, part := range s.parts {
		parts[i] = s.label(i) + ": " + part.String()
	}
	return "a " + s.kind + " (" + strings.Join(parts, "; ") + ")"
}

func bound(values []float64) string {
	const mostShown = 64
	if slices.Min(values) == slices.Max(values) {
		values = values[:1]
	}
	var parts []string
	for _, v := range values[:min(len(values), mostShown)] {
		if math.Abs(v) >= mostWhole {
			v = math.Inf(int(math.Copysign(1, v)))
		}
		parts = append(parts, strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(v, 'g', 7, 64), "+")))
	}
	if len(values) == 1 {
		return parts[0]
	} else if len(values) > mostShown {
		parts = append(parts, "…")
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
