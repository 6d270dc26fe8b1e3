package api

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/num/quat"

	"etude/internal/episode/wire"
	"etude/internal/suggest"
)

// A check accepts an argument and returns it in the form that hosts read.
type check func(l Layout, value any) (any, error)

// Bounds far beyond any real request. Within them, a host's sums stay finite.
const (
	maxJointRad  = 4 * math.Pi
	maxReachM    = 100
	maxDistanceM = 1e9
	maxText      = 500
)

// baseAlias is ASPIRE's default frame, which is the base frame's name only in LIBERO.
const baseAlias = "robot_base"

var opening = number(0, 1)

func text(_ Layout, value any) (any, error) {
	s, isText := value.(string)
	if !isText {
		return nil, fmt.Errorf("want text, not %s", describeType(value))
	}
	if strings.TrimSpace(s) == "" || utf8.RuneCountInString(s) > maxText || !utf8.ValidString(s) {
		return nil, fmt.Errorf("want 1 to %d characters of text", maxText)
	}
	return s, nil
}

func oneOf(kind string, value any, valid []string) (any, error) {
	name, isText := value.(string)
	if !isText {
		return nil, fmt.Errorf("want one of %s, not %s", strings.Join(valid, ", "), describeType(value))
	}
	if !slices.Contains(valid, name) {
		return nil, errors.New(suggest.Unknown(kind, name, valid))
	}
	return name, nil
}

func word(kind string, valid ...string) check {
	return func(_ Layout, value any) (any, error) { return oneOf(kind, value, valid) }
}

func truth(_ Layout, value any) (any, error) {
	if _, isBool := value.(bool); !isBool {
		return nil, fmt.Errorf("want True or False, not %s", describeType(value))
	}
	return value, nil
}

func arm(l Layout, value any) (any, error)    { return oneOf("arm", value, l.Arms) }
func camera(l Layout, value any) (any, error) { return oneOf("camera", value, l.Cameras) }
func joints(l Layout, value any) (any, error) { return vector(value, l.Joints, maxJointRad) }
func corner(_ Layout, value any) (any, error) { return vector(value, 3, maxDistanceM) }

func frame(l Layout, value any) (any, error) {
	if wire.Get[string](value) == baseAlias {
		return l.Frames[0], nil
	}
	return oneOf("frame", value, l.Frames)
}

func cameras(l Layout, value any) (any, error) {
	names, isList := value.([]any)
	if !isList {
		names = []any{value}
	}
	if len(names) == 0 || len(names) > len(l.Cameras) {
		return nil, fmt.Errorf("want 1 to %d cameras", len(l.Cameras))
	}
	for _, name := range names {
		if _, err := camera(l, name); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// fields checks a value of the named type, and keeps only the fields listed.
func fields(l Layout, value any, kind string, checks map[string]check) (wire.Map, error) {
	given, isMap := value.(wire.Map)
	if tag, tagged := given[wire.TypeKey]; !isMap || tagged && wire.Get[string](tag) != kind {
		return nil, fmt.Errorf("want a %s, not %s", kind, describeType(value))
	}
	checked := wire.Map{}
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		var err error
		if checked[name], err = checks[name](l, given[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return checked, nil
}

func orNone(c check) check {
	return func(l Layout, value any) (any, error) {
		if value == nil {
			return nil, nil
		}
		return c(l, value)
	}
}

func pose(l Layout, value any) (any, error) {
	if degrees := wire.Get[any](value, "rpy_deg"); degrees != nil {
		given := maps.Clone(value.(wire.Map))
		if _, both := given["quaternion_wxyz"]; both {
			return nil, errors.New("give rpy_deg or quaternion_wxyz, not both")
		}
		rpy, err := numbers(degrees, []int{3}, -1e6, 1e6)
		if err != nil {
			return nil, fmt.Errorf("rpy_deg: %w", err)
		}
		given["quaternion_wxyz"] = fromRollPitchYaw(rpy)
		value = given
	}
	return fields(l, value, "Pose", map[string]check{
		"position":        func(_ Layout, v any) (any, error) { return vector(v, 3, maxReachM) },
		"quaternion_wxyz": quaternion,
		"frame": func(l Layout, v any) (any, error) {
			return frame(Layout{Frames: l.Frames[:1]}, v)
		},
	})
}

// fromRollPitchYaw turns about the fixed axes x, y and z, in that order.
func fromRollPitchYaw(degrees []float64) []any {
	const half = math.Pi / 360
	q := quat.Exp(quat.Number{Imag: degrees[0] * half})
	q = quat.Mul(quat.Exp(quat.Number{Jmag: degrees[1] * half}), q)
	q = quat.Mul(quat.Exp(quat.Number{Kmag: degrees[2] * half}), q)
	return []any{q.Real, q.Imag, q.Jmag, q.Kmag}
}

func quaternion(_ Layout, value any) (any, error) {
	q, err := numbers(value, []int{4}, -2, 2)
	if err != nil {
		return nil, err
	}
	if length := floats.Norm(q, 2); math.Abs(length-1) > 1e-5 {
		return nil, fmt.Errorf("its length is %.6f, not 1", length)
	}
	return wire.NewArray(wire.Float64, []int{4}, q), nil
}
