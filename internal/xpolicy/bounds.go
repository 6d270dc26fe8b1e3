package xpolicy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

// Bounds keep a robot from what its policy asks. The zero Bounds ask only that a
// gripper stay from 0 to 1.
type Bounds struct {
	// Joints holds one Range for all joints, one for each of an arm's, or one for
	// each of every arm's, left first. With any, poses are refused.
	Joints []Range
	// Step is the most radians that one action may turn a joint or a hand.
	Step float64
	// Move is the most metres that one action may move a hand. If 0, it is Step.
	Move float64
}

// A Range is a joint's limits.
type Range struct{ Low, High float64 }

// ParseRanges reads limits such as "-3.1..2.6,0..3.6".
func ParseRanges(text string) ([]Range, error) {
	var ranges []Range
	for each := range strings.SplitSeq(text, ",") {
		from, to, _ := strings.Cut(each, "..")
		low, errLow := strconv.ParseFloat(strings.TrimSpace(from), 64)
		high, errHigh := strconv.ParseFloat(strings.TrimSpace(to), 64)
		// In 0...5 the third dot could belong to either number.
		if errLow != nil || errHigh != nil || strings.Contains(each, "...") || math.IsNaN(high-low) || low > high {
			return nil, fmt.Errorf("%.40q is no range of radians; write the lower limit first, as in -3.1..2.6", each)
		}
		ranges = append(ranges, Range{low, high})
	}
	return ranges, nil
}

// limit returns how far one part of a robot may go towards a target.
func (b Bounds) limit(r robot, key string, from, target []float32) ([]float32, error) {
	if strings.HasSuffix(key, pose) {
		if len(b.Joints) > 0 {
			return nil, errors.New("joint limits cannot be kept by an action that gives poses")
		}
		return slices.Concat(b.move(from[:3], target[:3]), b.turn(from[3:], target[3:])), nil
	}
	limited := slices.Clone(target)
	if side, isArm := strings.CutSuffix(key, joints); isArm && len(b.Joints) > 0 {
		ranges, err := b.rangesOf(r, side)
		if err != nil {
			return nil, err
		}
		for i := range limited {
			limited[i] = ranges[i].clamp(limited[i])
		}
	} else if !isArm && len(limited) == 1 { // with more, it is a hand with fingers
		return []float32{Range{0, 1}.clamp(limited[0])}, nil
	}
	// Last, so that a joint found outside its limits comes back by steps too.
	for i := 0; b.Step > 0 && i < len(limited); i++ {
		limited[i] = Range{float64(from[i]) - b.Step, float64(from[i]) + b.Step}.clamp(limited[i])
	}
	return limited, nil
}

func (b Bounds) rangesOf(r robot, side string) ([]Range, error) {
	own, first, all := len(r.Action[side+joints]), 0, 0
	for _, arm := range r.arms {
		if arm == side {
			first = all
		}
		all += len(r.Action[arm+joints])
	}
	switch len(b.Joints) {
	case 1:
		return slices.Repeat(b.Joints, own), nil
	case own:
		return b.Joints, nil
	case all:
		return b.Joints[first:], nil
	}
	return nil, fmt.Errorf("there are limits for %d joints, but %s has %d", len(b.Joints), side+joints, own)
}

// clamp stays inside the range even where float32 cannot hold its ends.
func (r Range) clamp(value float32) float32 {
	value = float32(min(max(float64(value), r.Low, -math.MaxFloat32), r.High, math.MaxFloat32))
	if float64(value) < r.Low {
		return math.Nextafter32(value, math.MaxFloat32)
	} else if float64(value) > r.High {
		return math.Nextafter32(value, -math.MaxFloat32)
	}
	return value
}

func (b Bounds) move(from, target []float32) []float32 {
	point := func(p []float32) r3.Vec { return r3.Vec{X: float64(p[0]), Y: float64(p[1]), Z: float64(p[2])} }
	way, most := r3.Sub(point(target), point(from)), cmp.Or(b.Move, b.Step)
	if most == 0 || r3.Norm(way) <= most {
		return target
	}
	to := r3.Add(point(from), r3.Scale(most, r3.Unit(way)))
	return []float32{float32(to.X), float32(to.Y), float32(to.Z)}
}

func quaternion(wxyz []float32) quat.Number {
	return quat.Number{Real: float64(wxyz[0]), Imag: float64(wxyz[1]), Jmag: float64(wxyz[2]), Kmag: float64(wxyz[3])}
}

func (b Bounds) turn(from, target []float32) []float32 {
	way := quat.Mul(quat.Conj(quaternion(from)), quaternion(target))
	if way.Real < 0 { // the same rotation, the short way round
		way = quat.Scale(-1, way)
	}
	axis := quat.Number{Imag: way.Imag, Jmag: way.Jmag, Kmag: way.Kmag}
	if b.Step == 0 || 2*math.Atan2(quat.Abs(axis), way.Real) <= b.Step {
		return target
	}
	to := quat.Mul(quaternion(from), quat.Exp(quat.Scale(b.Step/2/quat.Abs(axis), axis)))
	turned := []float32{float32(to.Real), float32(to.Imag), float32(to.Jmag), float32(to.Kmag)}
	normalise(turned)
	return turned
}

// normalise gives a quaternion length 1, if it has any.
func normalise(wxyz []float32) bool {
	length := quat.Abs(quaternion(wxyz))
	for i := 0; length > 0 && i < len(wxyz); i++ {
		wxyz[i] = float32(float64(wxyz[i]) / length)
	}
	return length > 0
}
