package tune

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"etude/internal/git"
	"etude/internal/task"
)

// maxMarks is far more than a search of a few hundred episodes can settle.
const maxMarks = 100

const numberPattern = `(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?`

var (
	markComment = regexp.MustCompile(`(?:#|//|/\*|--|;|%)\s*tune:`)
	markRange   = regexp.MustCompile(`^\s*([-+]?` + numberPattern + `)\s*\.\.\s*([-+]?` + numberPattern + `)(?:$|[\s,;*)])`)
	// A token is a text, a name, a range's dots or a number. Only a number is captured.
	token    = regexp.MustCompile(`"[^"]*"|'[^']*'|[\pL_][\pL\d_]*|\.\.+|((?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)`)
	ownSign  = regexp.MustCompile(`(?:^|[=(\[{,:*/<>])\s*-$`)
	onlyNote = regexp.MustCompile(`^\s*(?:$|#|//|/\*|--|;|%)`)

	looseSign = regexp.MustCompile(`[\s+]-$`)
	otherBase = regexp.MustCompile(`^0[xXbBoO]\w`)
)

// A mark is a number that a program offers for tuning: `HOVER = 0.10  # tune: 0.02..0.25`.
type mark struct {
	file       string
	line       int
	start, end int // of the number, in the file
	value      float64
	low, high  float64
	whole      bool
}

// findMarks reads every text file, in any language.
func findMarks(program git.Files) ([]mark, error) {
	var marks []mark
	for _, name := range slices.Sorted(maps.Keys(program)) {
		data := program[name].Data
		if program[name].Mode == git.Link || strings.HasSuffix(name, ".md") || bytes.IndexByte(data, 0) >= 0 {
			continue
		}
		text := strings.TrimPrefix(string(data), "\uFEFF")
		offset, number := len(data)-len(text), 0
		for line := range strings.Lines(text) {
			number++
			if m, marked, err := parseMark(line); err != nil {
				return nil, task.Misusef("%s:%d: %w", name, number, err)
			} else if marked {
				m.file, m.line, m.start, m.end = name, number, offset+m.start, offset+m.end
				marks = append(marks, m)
			}
			if offset += len(line); len(marks) > maxMarks {
				return nil, task.Misusef("the program marks over %d numbers; mark only those that matter", maxMarks)
			}
		}
	}
	return marks, nil
}

func parseMark(line string) (m mark, marked bool, err error) {
	comment := markComment.FindStringIndex(line)
	if comment == nil {
		return m, false, nil
	}
	code := line[:comment[0]]
	if onlyNote.MatchString(code) && !strings.HasPrefix(strings.TrimSpace(code), "#define") {
		return m, false, nil
	}
	bounds := markRange.FindStringSubmatch(line[comment[1]:])
	if bounds == nil {
		return m, true, errors.New("write the range as `tune: LOW..HIGH`, such as `tune: 0.02..0.25`")
	}
	numbers := slices.DeleteFunc(token.FindAllStringSubmatchIndex(code, -1), func(at []int) bool { return at[2] < 0 })
	if len(numbers) != 1 {
		return m, true, fmt.Errorf("a marked line needs exactly one number, and this has %d; give the number a line of its own", len(numbers))
	}
	m.start, m.end = numbers[0][0], numbers[0][1]
	if strings.HasPrefix(code[m.end-1:], "..") { // the dot of `5..n` is the range's
		m.end--
	}
	if otherBase.MatchString(code[m.start:]) {
		return m, true, errors.New("write a marked number in decimal")
	}
	// After a word, as in `return -1`, the range tells a sign from a subtraction.
	if before := code[:m.start]; ownSign.MatchString(before) || looseSign.MatchString(before) && bounds[1][0] == '-' {
		m.start--
	}
	var errValue, errLow, errHigh error
	m.value, errValue = strconv.ParseFloat(strings.ReplaceAll(code[m.start:m.end], "_", ""), 64)
	m.low, errLow = strconv.ParseFloat(bounds[1], 64)
	m.high, errHigh = strconv.ParseFloat(bounds[2], 64)
	m.whole = !strings.ContainsAny(code[m.start:m.end]+bounds[1]+bounds[2], ".eE")
	switch {
	case errors.Join(errValue, errLow, errHigh) != nil || math.IsInf(m.high-m.low, 0):
		err = errors.New("a number is too large")
	case m.low >= m.high:
		err = fmt.Errorf("the range %s..%s is empty; put the lower bound first", bounds[1], bounds[2])
	case m.value < m.low || m.value > m.high:
		err = fmt.Errorf("%s is outside its range %s..%s; change one of them", code[m.start:m.end], bounds[1], bounds[2])
	}
	return m, true, err
}

// position says where in its range, from 0 to 1, the number stands.
func (m mark) position() float64 { return (m.value - m.low) / (m.high - m.low) }

// format writes the number at a position, to a thousandth of its range.
func (m mark) format(position float64) string {
	value := m.low + position*(m.high-m.low)
	if m.whole {
		return strconv.FormatFloat(math.Round(value)+0, 'f', 0, 64) // adding 0 drops the sign of -0
	}
	text := strconv.FormatFloat(value, 'f', max(1, 3-int(math.Floor(math.Log10(m.high-m.low)))), 64)
	if rounded, _ := strconv.ParseFloat(text, 64); rounded < m.low || rounded > m.high {
		text = strconv.FormatFloat(min(max(value, m.low), m.high), 'e', -1, 64)
	}
	return text
}

// layOver returns the marked files with the numbers at a point. Every other
// byte stays as it was.
func layOver(program git.Files, marks []mark, point []float64) git.Files {
	files := git.Files{}
	// From the end, so that the offsets before stay true.
	for i, m := range slices.Backward(marks) {
		file, begun := files[m.file]
		if !begun {
			file = git.File{Mode: program[m.file].Mode, Data: slices.Clone(program[m.file].Data)}
		}
		if point[i] != m.position() {
			text := m.format(point[i])
			// A space lets it be read back as a sign. Two minuses would also be an operator in C, and a comment in Lua.
			if joint := string(file.Data[max(0, m.start-1):m.start]) + "-"; text[0] == '-' && !ownSign.MatchString(joint) && !looseSign.MatchString(joint) {
				text = " " + text
			} else if text == "0" && otherBase.MatchString(text+string(file.Data[m.end:])) {
				text = "00" // or 8x8 would become hexadecimal
			}
			file.Data = slices.Replace(file.Data, m.start, m.end, []byte(text)...)
		}
		files[m.file] = file
	}
	return files
}
