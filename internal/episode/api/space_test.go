package api

import (
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"etude/internal/episode/wire"
)

func TestAHostGetsNoNumberOutsideItsSpace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		low, whole := rapid.Float64Range(-9, 9).Draw(t, "low"), rapid.Bool().Draw(t, "whole")
		high := low + rapid.Float64Range(1, 9).Draw(t, "width")
		space, err := ParseSpace(wire.Map{"kind": "box", "shape": []any{int64(2)}, "low": low, "high": high, "whole": whole})
		if err != nil {
			t.Fatal(err)
		}
		number := rapid.OneOf(rapid.Float64Range(-20, 20), rapid.SampledFrom([]float64{0, 1, -3, 1e300, math.NaN(), math.Inf(1)}))
		given := rapid.SliceOfN(number.AsAny(), 1, 3).Draw(t, "given")
		for _, limiting := range []bool{false, true} {
			fits := len(given) == 2
			for _, each := range given {
				v := each.(float64)
				inside := low <= v && v <= high && (!whole || v == math.Trunc(v))
				fits = fits && (inside || limiting && !whole && math.Abs(v) <= math.MaxFloat64)
			}
			got, err := space.check(given, limiting)
			if (err == nil) != fits {
				t.Fatalf("limiting %v: %v", limiting, err)
			} else if !fits {
				continue
			}
			for i, v := range wire.Get[wire.Array](got).Floats() {
				if v != min(max(given[i].(float64), low), high) {
					t.Fatalf("limiting %v: the host got %v", limiting, v)
				}
			}
		}
	})
}

func TestASpaceOfPartsNamesThePartAtFault(t *testing.T) {
	word := wire.Map{"kind": "text", "choices": []any{"up", "down"}}
	space, err := ParseSpace(wire.Map{"kind": "dict", "fields": wire.Map{"ways": wire.Map{"kind": "tuple", "items": []any{word, word}}}})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := space.Fit(space.Sample(0)); err != nil || !reflect.DeepEqual(got, wire.Map{"ways": []any{"up", "up"}}) {
		t.Errorf("its own sample: %v, %v", got, err)
	}
	for want, given := range map[string]any{
		"want a dict with just the keys ways": wire.Map{"way": "up"},
		`"ways": want a list or a tuple of 2`: wire.Map{"ways": []any{"up"}},
	} {
		if _, err := space.Fit(given); err == nil || err.Error() != want {
			t.Errorf("%v: %v, want %s", given, err, want)
		}
	}
}
