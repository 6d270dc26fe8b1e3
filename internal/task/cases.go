package task

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A Case is one starting point of a task: a seed, a layout, an input.
type Case string

// MaxCases bounds a list of cases, so that a slip such as 1-9999999999 is
// refused at once.
const MaxCases = 100_000

// Seeds lists the cases from first to last, both included.
func Seeds(first, last int) []Case {
	cases := make([]Case, 0, last-first+1)
	for seed := first; seed <= last; seed++ {
		cases = append(cases, Case(strconv.Itoa(seed)))
	}
	return cases
}

// ParseCases reads a list of seeds such as "101-110,115". Seeds come back in
// one spelling and once each, so that "007" cannot pass for another case than
// "7" and no case counts twice.
func ParseCases(text string) ([]Case, error) { return parseCases(text, false) }

// ParseNamedCases also takes names, such as "small,large,1-3".
func ParseNamedCases(text string) ([]Case, error) { return parseCases(text, true) }

func parseCases(text string, named bool) ([]Case, error) {
	var cases []Case
	seen := map[Case]bool{}
	total := 0
	for part := range strings.SplitSeq(text, ",") {
		part = strings.TrimSpace(part)
		if named && strings.Trim(part, "0123456789- ") != "" {
			if !seen[Case(part)] {
				seen[Case(part)], cases = true, append(cases, Case(part))
			}
			continue
		}
		first, last, err := parseRange(part)
		if err != nil {
			return nil, err
		}
		if total += last - first + 1; total > MaxCases {
			return nil, fmt.Errorf("more than %d cases; list fewer", MaxCases)
		}
		for _, c := range Seeds(first, last) {
			if !seen[c] {
				seen[c] = true
				cases = append(cases, c)
			}
		}
	}
	return cases, nil
}

func parseRange(text string) (first, last int, err error) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	low, errLow := strconv.ParseUint(strings.TrimSpace(from), 10, 32)
	high, errHigh := strconv.ParseUint(strings.TrimSpace(to), 10, 32)
	if errLow != nil || errHigh != nil {
		return 0, 0, fmt.Errorf("%q is not a seed from 0 to %d or a range of them; write cases as 101-110,115", text, uint32(math.MaxUint32))
	}
	if low > high {
		return 0, 0, fmt.Errorf("%q runs backwards; write %d-%d", text, high, low)
	}
	return int(low), int(high), nil
}

// FormatCases writes cases as ParseCases reads them, with runs as ranges.
func FormatCases(cases []Case) string {
	var parts []string
	for start := 0; start < len(cases); {
		end := start
		for end+1 < len(cases) && follows(cases[end], cases[end+1]) {
			end++
		}
		part := string(cases[start])
		if end > start {
			part += "-" + string(cases[end])
		}
		parts = append(parts, part)
		start = end + 1
	}
	return strings.Join(parts, ",")
}

func follows(a, b Case) bool {
	seed, err := strconv.Atoi(string(a))
	return err == nil && strconv.Itoa(seed+1) == string(b)
}
