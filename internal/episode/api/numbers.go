package api

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"etude/internal/episode/wire"
)

// anyLength, in a shape, lets an axis have any length.
const anyLength = -1

// numbers reads a number, nested lists or an array as the simulator's float64,
// and checks the shape and the range. NaN is in no range.
func numbers(value any, shape []int, low, high float64) ([]float64, error) {
	values, got, err := flatten(value, nil)
	if err != nil {
		return nil, err
	}
	if !slices.EqualFunc(shape, got, func(want, size int) bool { return want == size || want == anyLength }) {
		return nil, fmt.Errorf("want %s, not %s", describeShape(shape), describeShape(got))
	}
	for _, v := range values {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, fmt.Errorf("%v is not a finite number", v)
		}
		if v < low || v > high {
			return nil, fmt.Errorf("%.6g is outside %.6g to %.6g", v, low, high)
		}
	}
	return values, nil
}

func flatten(value any, into []float64) (values []float64, shape []int, err error) {
	switch v := value.(type) {
	case float64:
		return append(into, v), nil, nil
	case int64:
		return append(into, float64(v)), nil, nil
	case bool:
		if v {
			return append(into, 1), nil, nil
		}
		return append(into, 0), nil, nil
	case wire.Array:
		return append(into, v.Floats()...), v.Shape, nil
	case []any:
		for i, item := range v {
			var inner []int
			if into, inner, err = flatten(item, into); err != nil {
				return nil, nil, err
			}
			if i > 0 && !slices.Equal(inner, shape) {
				return nil, nil, errors.New("the rows differ in length")
			}
			shape = inner
		}
		return into, append([]int{len(v)}, shape...), nil
	}
	return nil, nil, fmt.Errorf("want numbers, not %s", describeType(value))
}

func describeShape(shape []int) string {
	if len(shape) == 0 {
		return "one number"
	}
	sizes := strings.NewReplacer(" ", ", ", "-1", "N", "[", "(", "]", ")").Replace(fmt.Sprint(shape))
	return "shape " + sizes
}

func describeType(value any) string {
	switch v := value.(type) {
	case nil:
		return "None"
	case string, []byte:
		return "text"
	case []any, wire.Array:
		return "a list"
	case wire.Map:
		if kind := wire.Get[string](v, wire.TypeKey); kind != "" {
			return "a " + Clip(kind, 40)
		}
		return "a dict"
	}
	return "a number"
}

func number(low, high float64) check {
	return func(_ Layout, value any) (any, error) {
		values, err := numbers(value, nil, low, high)
		if err != nil {
			return nil, err
		}
		return values[0], nil
	}
}

func whole(low, high float64) check {
	return func(_ Layout, value any) (any, error) {
		values, err := numbers(value, nil, low, high)
		if err != nil {
			return nil, err
		}
		if values[0] != math.Trunc(values[0]) {
			return nil, fmt.Errorf("%v is not a whole number", values[0])
		}
		return int64(values[0]), nil
	}
}

// vector checks a list of numbers that lie within bound of zero.
func vector(value any, length int, bound float64) (any, error) {
	values, err := numbers(value, []int{length}, -bound, bound)
	return wire.NewArray(wire.Float64, []int{length}, values), err
}

// rows checks an array whose first axis may have any length.
func rows(value any, kind byte, shape []int, low, high float64) (wire.Array, error) {
	values, err := numbers(value, shape, low, high)
	shape = slices.Clone(shape)
	shape[0] = len(values)
	for _, size := range shape[1:] {
		shape[0] /= size
	}
	return wire.NewArray(kind, shape, values), err
}
