package library

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

const decimal = `([-+−]?\d*\.?\d+)`

// Compiled on first use, because etude starts twice for every sandbox.
var (
	// point matches (0.41, -0.12, 0.83), and x = 0.41, y = -0.12.
	point = lazily(`(?i)[(\[]\s*` + decimal + `\s*,\s*` + decimal + `\s*,\s*` + decimal + `\s*[)\]]` +
		`|\bx\s*[=≈:]\s*` + decimal + `\s*m?\s*(?:,|and|, and)?\s*y\s*[=≈:]\s*` + decimal)
	// relative marks a sentence whose numbers are no place in a scene.
	relative = lazily(`(?i)offset|relative|delta|shift|nudge|direction|axis|axes|normal|vector|size|extent|dimension|measures|tolerance|within|error|margin` +
		`|rpy|euler|radian|\brad\b|degree|colou?r|rgb|gain|weight|fraction|quantile|heights|steps|values|\btry\b|\badd|\bplus\b|gripper frame|object['’]?s? frame` +
		`|(?:\bby|[+±*-]=?)\W*(?:np\.array\W*)?\x00|\x00\W*(?:m )?(?:from|off|above|beyond|away)\b`)
	sentenceEnd = lazily(`[.;!?]\s|\n\s*(?:\n|[-*|] )`)
	reading     = lazily(`(?i)\b(?:read|pars|open|load|inspect|look)\w*\b`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// checkProse reads the description, the prose and the comments of sketches.
func (l Linter) checkProse(r *review, description string) {
	var prose strings.Builder
	for _, line := range r.page.lines {
		if _, comment, _ := strings.Cut(strings.TrimSuffix(line.text, "\n"), "#"); !line.code {
			prose.WriteString(line.text)
		} else {
			// With the code before it, which may say that the numbers are an offset.
			if comment != "" && !relative().MatchString(line.text) {
				prose.WriteString(comment)
			}
			prose.WriteString(".\n")
		}
	}
	l.checkSentence(r, description, func(int) int { return -1 })
	text, start := prose.String(), 0
	for _, end := range append(sentenceEnd().FindAllStringIndex(text, -1), []int{len(text), len(text)}) {
		l.checkSentence(r, text[start:end[0]], func(at int) int { return strings.Count(text[:start+at], "\n") })
		start = end[1]
	}
}

func (l Linter) checkSentence(r *review, sentence string, lineOf func(offset int) int) {
	if strings.ContainsAny(sentence, "0123456789") {
		for _, at := range point().FindAllStringIndex(sentence, -1) {
			found := sentence[at[0]:at[1]]
			if isPlace(point().FindStringSubmatch(found)[1:]) && !relative().MatchString(sentence[:at[0]]+"\x00"+sentence[at[1]:]) {
				r.add(lineOf(at[0]), hardCoded, oneLine(found))
			}
		}
	}
	// A warning against something may name it.
	for _, name := range l.Vocabulary.Attributes {
		if at := strings.Index(sentence, name); at >= 0 && !negation.MatchString(sentence) {
			r.add(lineOf(at), forbidden, name)
		}
	}
	for word := range words(sentence) {
		for _, suffix := range l.Vocabulary.Suffixes {
			if word == suffix[1:] && reading().MatchString(sentence) && !negation.MatchString(sentence) {
				r.add(lineOf(len(sentence)-len(strings.TrimLeft(sentence, " \n"))), forbidden, "reading a "+suffix+" file")
			}
		}
	}
}

// isPlace tells metres within reach from a direction, a height, pixels or a small step.
func isPlace(texts []string) bool {
	var v []float64
	for _, text := range texts {
		if value, err := strconv.ParseFloat(strings.Replace(text, "−", "-", 1), 64); err == nil {
			v = append(v, math.Abs(value))
		}
	}
	x, y, z := v[0], v[1], append(v, 0)[2]
	whole := x == math.Trunc(x) && y == math.Trunc(y)
	unit := math.Abs(math.Sqrt(x*x+y*y+z*z)-1) < 0.002
	return !whole && !unit && max(x, y, z) > 0.1 && max(x, y, z) < 3
}
