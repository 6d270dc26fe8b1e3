package chart

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A Unit says how an axis is divided and written.
type Unit int

// The units. A Rate runs from 0 to 1, and only a Number's axis may leave out zero.
const (
	Number Unit = iota
	Rate
	Count
	Seconds
	Dollars
)

// An Axis is one side of a chart.
type Axis struct {
	Label string
	Unit  Unit
}

// Write words a value for people, to about three digits unless it is a Number.
func (u Unit) Write(value float64) string {
	switch u {
	case Rate:
		return digits(100*value, 3) + "%"
	case Dollars:
		if value == math.Trunc(value) {
			return fmt.Sprintf("$%.0f", value)
		} else if value < 0.01 {
			return "$" + digits(value, 2)
		}
		return fmt.Sprintf("$%.2f", value)
	case Seconds:
		return duration(value)
	case Count:
		for i, suffix := range []string{"B", "M", "k"} {
			if size := math.Pow(1000, float64(3-i)); value >= size {
				return digits(value/size, 3) + suffix
			}
		}
	}
	return digits(value, 8)
}

func digits(value float64, most int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', most, 64), 64)
	if size := math.Abs(rounded); size >= 1e9 || size > 0 && size < 1e-4 {
		return strconv.FormatFloat(rounded, 'g', -1, 64)
	}
	return strconv.FormatFloat(rounded+0, 'f', -1, 64) // adding 0 drops the sign of -0
}

func duration(seconds float64) string {
	whole := int(math.Round(seconds))
	switch {
	case seconds < 10:
		return digits(seconds, 2) + "s"
	case whole < 60:
		return fmt.Sprint(whole, "s")
	case whole < 3600:
		return strings.TrimSuffix(fmt.Sprintf("%dm %ds", whole/60, whole%60), " 0s")
	}
	return strings.TrimSuffix(fmt.Sprintf("%dh %dm", whole/3600, whole/60%60), " 0m")
}

// A scale lays values along an axis.
type scale struct {
	low, high float64
	ticks     []float64
}

// mostSteps leaves room for the labels in a narrow window.
const mostSteps = 5

func newScale(unit Unit, low, high float64) scale {
	if unit != Number {
		low = 0
	}
	if unit == Rate {
		return scale{0, 1, []float64{0, 0.25, 0.5, 0.75, 1}}
	}
	// Values that differ only by rounding cannot be told apart by labels.
	if room := max(math.Abs(low), math.Abs(high)); high-low <= 1e-7*room {
		if room = max(room/100, 0); room == 0 {
			room = 1
		}
		if high += room; unit == Number {
			low -= room
		}
	}
	step := stepOf(unit, high/mostSteps-low/mostSteps)
	first, last := math.Floor(low/step), math.Ceil(high/step-1e-9)
	s := scale{low: first * step, high: last * step}
	if unit != Number { // a count fills its axis
		s.high, last = high, math.Floor(high/step+1e-9)
	}
	for i := range int(min(last-first, 2*mostSteps)) + 1 {
		s.ticks = append(s.ticks, (first+float64(i))*step)
	}
	return s
}

// stepOf returns the least round step that is no smaller than one.
func stepOf(unit Unit, least float64) float64 {
	if unit == Seconds && least > 10 {
		for _, step := range []float64{15, 30, 60, 120, 300, 600, 900, 1800} {
			if step >= least {
				return step
			}
		}
		return 3600 * stepOf(Count, least/3600)
	} else if unit == Count {
		least = max(least, 1)
	}
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, multiple := range []float64{1, 2, 5} {
		if multiple*power >= least {
			return multiple * power
		}
	}
	return 10 * power
}

// at returns how far along a value lies, in percent.
func (s scale) at(value float64) float64 { return 100 * (value - s.low) / (s.high - s.low) }
