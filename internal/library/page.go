package library

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// A page is a Markdown text, line by line.
type page struct {
	lines    []pageLine
	sketches []sketch
}

type pageLine struct {
	text string
	// level is that of a heading, whose words are title.
	level int
	title string
	code  bool
}

// A sketch is a fenced block of code, whose first line is lines[first].
type sketch struct {
	language, code string
	first, length  int
}

// blocks leaves out the parsers of inline markup, which nothing here reads.
var blocks = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
})

func readPage(markdown string) (p page) {
	var source []byte
	var starts []int
	for line := range strings.Lines(markdown) {
		p.lines, starts = append(p.lines, pageLine{text: line}), append(starts, len(source))
		if line[0] == '#' { // a heading copied from a web page is one all the same
			line = strings.ReplaceAll(line, "\u00a0", " ")
		}
		source = append(source, line...)
	}
	_ = ast.Walk(blocks().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering || node.Type() != ast.TypeBlock || node.Lines().Len() == 0 {
			return ast.WalkContinue, nil
		}
		next, _ := slices.BinarySearch(starts, node.Lines().At(0).Start+1)
		switch first := next - 1; node := node.(type) {
		case *ast.Heading:
			p.lines[first].level, p.lines[first].title = node.Level, oneLine(string(node.Lines().Value(source)))
		case *ast.FencedCodeBlock:
			s := sketch{strings.ToLower(string(node.Language(source))), string(node.Lines().Value(source)), first, node.Lines().Len()}
			p.sketches = append(p.sketches, s)
			for i := first - 1; i <= first+s.length && i < len(p.lines); i++ { // with its fences
				p.lines[i].code = true
			}
		}
		return ast.WalkContinue, nil
	})
	return p
}

func (p page) join(keep func(pageLine) bool) string {
	var joined strings.Builder
	for _, line := range p.lines {
		if keep(line) {
			joined.WriteString(line.text)
		}
	}
	return joined.String()
}

// content leaves out the headings, which skills have in common.
func (p page) content() string { return p.join(func(l pageLine) bool { return l.level == 0 }) }

func (p page) prose() string { return p.join(func(l pageLine) bool { return l.level == 0 && !l.code }) }

// The parts of a skill.
const (
	when = iota
	wrong
	repair
)

// parts have a heading each, and the words by which any other is known for it.
var parts = []struct {
	heading string
	cues    []string
}{
	when:   {"When it applies", []string{"when", "appl", "trigger", "situation", "context", "precondition"}},
	wrong:  {"What goes wrong", []string{"wrong", "fail", "symptom", "problem", "cause", "pitfall", "mistake", "issue", "break", "why", "diagnos"}},
	repair: {"How to repair it", []string{"repair", "fix", "remed", "solution", "solv", "how", "do", "instead", "approach", "recipe", "technique", "step", "procedure", "strateg", "work", "mend"}},
}

// label is a heading in all but markup: "**Fix.** Lift first", or "Fix: lift first".
var label = regexp.MustCompile(`^(?:[-*]\pZ+)?(?:\*\*([^*]{2,40})\*\*:?|(\pL[\pL\pZ]{1,30}):)(.*\n?)`)

const labelLevel = 7

// sections returns the prose of each part. One that holds only code is a blank.
func (p page) sections() (sections [3]string) {
	var seen [3]bool
	current, depth := -1, 0
	for _, line := range p.lines {
		title, level, rest := line.title, line.level, ""
		if line.code {
			rest = " "
		} else if level == 0 {
			rest = line.text
			// What first follows a heading belongs to it, however it begins.
			opening := current >= 0 && sections[current] == "" && depth < labelLevel
			if found := label.FindStringSubmatch(line.text); found != nil && !opening {
				title, level = found[1]+found[2], labelLevel
				if part := partOf(title, seen); part >= 0 && !seen[part] {
					rest = found[3]
				}
			}
		}
		// A page's own title may well hold a cue.
		if part := partOf(title, seen); part >= 0 && !seen[part] && (level > 1 || p.count(1) > 1) {
			current, depth, seen[part] = part, level, true
		} else if line.level > 0 && level <= depth {
			current = part
		}
		if current >= 0 && (sections[current] != "" || line.code || strings.TrimSpace(rest) != "") {
			sections[current] += rest
		}
	}
	return sections
}

func (p page) count(level int) (headings int) {
	for _, line := range p.lines {
		if line.level == level {
			headings++
		}
	}
	return headings
}

// partOf returns the part that a title names, if possible one not yet seen, or -1.
func partOf(title string, seen [3]bool) int {
	named := -1
	for word := range words(title) {
		for part := range parts {
			if slices.ContainsFunc(parts[part].cues, func(cue string) bool { return word == cue || len(cue) > 2 && strings.HasPrefix(word, cue) }) {
				if named = part; !seen[part] {
					return part
				}
			}
		}
	}
	return named
}
