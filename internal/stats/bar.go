package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// A Reading is one measurement: a merit for each goal, in order, more being better.
type Reading = []float64

// A Measure takes a fresh reading, or returns nil if the evaluation failed.
type Measure func() (Reading, error)

// The keep rule's figures. TestKeepRule measures what they achieve together.
const (
	// checkReadings that agree make an evaluator deterministic.
	checkReadings = 3
	// BarReadings is how many recent readings of a noisy evaluator make the bar.
	BarReadings = 5
	// A gain of under promising deviations is not worth fresh readings.
	promising = 0.5
	// A loss of over hopeless deviations is a loss, whatever later goals gain.
	hopeless = 2
	// Between leastPairs and mostPairs of fresh readings confirm a gain, at this level each time.
	leastPairs, mostPairs = 2, 6
	level                 = 0.01
	// ChallengeReadings is the most fresh readings that one change can cost.
	ChallengeReadings = 2 * mostPairs
	// The bar is read again after this many changes in a row fell short of it,
	// in case it is the machine that has slowed.
	staleAfter = 6
)

// A Bar is what a change must beat: the incumbent's merit, and how noisy the
// evaluator is there. It never rests on the reading that made a change look good.
type Bar struct {
	readings []Reading // the incumbent's, oldest first
	// squares and freedom pool the spread of all repeated readings, by goal.
	squares []float64
	freedom int
	dropped int
}

// NewBar starts from a first reading. With check, it finds out whether the
// evaluator is noisy; without, it takes every reading at its word.
func NewBar(first Reading, check bool, measure Measure) (*Bar, error) {
	return newBar([]Reading{first}, check, measure)
}

func newBar(readings []Reading, check bool, measure Measure) (*Bar, error) {
	differs := func(r Reading) bool { return !slices.Equal(r, readings[0]) }
	for taken := len(readings); check && (taken < checkReadings || taken < BarReadings && slices.ContainsFunc(readings, differs)); taken++ {
		reading, err := measure()
		if err != nil {
			return nil, err
		} else if reading != nil {
			readings = append(readings, reading)
		}
	}
	bar := &Bar{readings: readings, squares: make([]float64, len(readings[0]))}
	bar.pool(readings)
	return bar, nil
}

// Noisy reports whether any two readings of one tree have differed.
func (b *Bar) Noisy() bool { return slices.Max(b.squares) > 0 }

// Merit is the incumbent's, for one goal.
func (b *Bar) Merit(goal int) float64 {
	return mean(b.readings[max(0, len(b.readings)-BarReadings):], goal)
}

// Deviation is the noise's standard deviation, for one goal.
func (b *Bar) Deviation(goal int) float64 {
	return math.Sqrt(b.squares[goal] / float64(max(1, b.freedom)))
}

func (b *Bar) pool(readings []Reading) {
	for goal := range b.squares {
		centre := mean(readings, goal)
		for _, r := range readings {
			b.squares[goal] += (r[goal] - centre) * (r[goal] - centre)
		}
	}
	b.freedom += max(0, len(readings)-1)
}

// mean is exact for readings that agree, so that a tie stays a tie.
func mean(readings []Reading, goal int) float64 {
	var sum float64
	for _, r := range readings {
		sum += r[goal] - readings[0][goal]
	}
	return readings[0][goal] + sum/float64(len(readings))
}

// Promising reports whether a reading looks better than the bar: by at least
// margin, if it is the first goal that decides.
func (b *Bar) Promising(reading Reading, margin float64) bool {
	for goal, merit := range reading {
		gain, deviation := merit-b.Merit(goal), b.Deviation(goal)
		if gain > promising*deviation && enough(goal, gain, margin) {
			return true
		} else if gain < -hopeless*deviation {
			return false
		}
	}
	return false
}

// enough forgives the rounding that makes 0.3 - 0.2 less than 0.1.
func enough(goal int, gain, margin float64) bool { return goal > 0 || gain >= margin*(1-1e-9) }

// Challenge returns the bar that a change sets, or nil if it is no better.
// Under noise its first reading only earns it fresh ones, of both sides in turn.
func (b *Bar) Challenge(first Reading, margin float64, challenger, incumbent Measure) (*Bar, error) {
	if !b.Promising(first, margin) {
		return nil, b.refresh(incumbent)
	}
	if !b.Noisy() {
		return newBar([]Reading{first}, false, nil)
	}
	b.dropped = 0
	var theirs, ours []Reading
	for len(theirs) < mostPairs {
		their, our, err := pair(len(theirs), challenger, incumbent)
		if err != nil || their == nil || our == nil {
			return nil, err
		}
		theirs, ours = append(theirs, their), append(ours, our)
		seen := Bar{squares: slices.Clone(b.squares), freedom: b.freedom}
		seen.pool(theirs)
		seen.pool(ours)
		if won, open := seen.weigh(theirs, ours, margin); won {
			// The noise at the new score may not be that at the old.
			return newBar(theirs, true, challenger)
		} else if !open {
			break
		}
	}
	b.pool(theirs)
	b.pool(append([]Reading{b.readings[len(b.readings)-1]}, ours...))
	b.readings = append(b.readings, ours...)
	return nil, nil
}

// pair takes turns at going first, so that a drift favours neither side.
func pair(number int, challenger, incumbent Measure) (their, our Reading, err error) {
	if number%2 == 1 {
		our, their, err = pair(0, incumbent, challenger)
		return their, our, err
	}
	if our, err = incumbent(); err == nil && our != nil {
		their, err = challenger()
	}
	return their, our, err
}

// weigh says whether pairs so far prove a gain and, if not, whether more might.
func (b *Bar) weigh(theirs, ours []Reading, margin float64) (won, open bool) {
	pairs := float64(len(theirs))
	critical := distuv.StudentsT{Sigma: 1, Nu: float64(b.freedom)}.Quantile(1 - level)
	for goal := range b.squares {
		gain, deviation := mean(theirs, goal)-mean(ours, goal), b.Deviation(goal)
		doubt := deviation * math.Sqrt(2/pairs)
		switch {
		case gain > critical*doubt && enough(goal, gain, margin):
			return deviation == 0 || pairs >= leastPairs, true
		case gain < -hopeless*doubt:
			return false, open
		}
		// Each further pair needs more to show for those before.
		open = open || gain > deviation*promising*min(pairs-1, 2) && deviation > 0
	}
	return false, open
}

func (b *Bar) refresh(incumbent Measure) error {
	if b.dropped++; !b.Noisy() || b.dropped%staleAfter != 0 {
		return nil
	}
	reading, err := incumbent()
	if reading != nil {
		b.readings = append(b.readings, reading)
	}
	return err
}
