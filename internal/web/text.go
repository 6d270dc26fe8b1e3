package web

import (
	"fmt"
	"html"
	"html/template"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"
)

// prose knows no HTML, links or images, so those stay as the text that was written.
var prose = sync.OnceValue(func() goldmark.Markdown {
	return goldmark.New(goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewThematicBreakParser(), 200), util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400), util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600), util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800), util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewEmphasisParser(), 500)),
	)), goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignNone))))
})

func markdown(text string) (template.HTML, error) {
	var out strings.Builder
	err := prose().Convert([]byte(clip(text)), &out)
	return template.HTML(out.String()), err
}

// python matches a comment, a string, a number or a keyword, as its groups.
var python = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(#[^\n]*)|((?s:""".*?"""|'''.*?''')|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|\b(\d[\d_.]*(?:e-?\d+)?)|` +
		`\b(and|as|assert|break|class|continue|def|del|elif|else|except|False|finally|for|from|global|if|import|in|is|lambda|None|not|or|pass|raise|return|True|try|while|with|yield)\b`)
})

// highlight returns a file's lines, coloured if it is Python.
func highlight(name, source string) (lines []template.HTML) {
	source = strings.TrimSuffix(strings.TrimPrefix(source, "\uFEFF"), "\n")
	var out strings.Builder
	done := 0
	if path.Ext(name) == ".py" {
		for _, match := range python().FindAllStringSubmatchIndex(source, -1) {
			out.WriteString(html.EscapeString(source[done:match[0]]))
			for group, class := range []string{"comment", "string", "number", "keyword"} {
				if open := `<span class="` + class + `">`; match[2*group+2] >= 0 {
					out.WriteString(open + strings.ReplaceAll(html.EscapeString(source[match[0]:match[1]]), "\n", "</span>\n"+open) + "</span>")
				}
			}
			done = match[1]
		}
	}
	for line := range strings.SplitSeq(out.String()+html.EscapeString(source[done:]), "\n") {
		lines = append(lines, template.HTML(line))
	}
	return lines
}

// mostPatchLines bounds a change on a page.
const mostPatchLines = 3000

// A change is one file of a patch.
type change struct {
	Name           string
	Added, Removed int
	Lines          []changedLine
}

type changedLine struct {
	// Class is add, del, hunk or same. Old and New are its numbers, or zero.
	Class, Text string
	Old, New    int
}

var lineClasses = map[byte]string{'+': "add", '-': "del", ' ': "same"}

func parsePatch(patch string) (changes []*change) {
	var c *change
	var old, now, shown int
	inHunk := false
	for line := range strings.Lines(patch) {
		line = strings.TrimSuffix(line, "\n")
		switch class := lineClasses[(line + " ")[0]]; {
		case strings.HasPrefix(line, "diff "):
			c, inHunk = &change{Name: changedName(line)}, false
			changes = append(changes, c)
		case c == nil:
		case line == "GIT binary patch":
			c.Lines = append(c.Lines, changedLine{Class: "hunk", Text: "a binary file"})
		case strings.HasPrefix(line, "@@ "):
			before, after, _ := strings.Cut(line, " +")
			_, _ = fmt.Sscanf(before, "@@ -%d", &old)
			_, _ = fmt.Sscanf(after, "%d", &now)
			if inHunk = true; shown < mostPatchLines && len(c.Lines) > 0 {
				c.Lines = append(c.Lines, changedLine{Class: "hunk", Text: "⋯"})
			}
		case inHunk && class != "":
			changed := changedLine{Class: class, Text: fmt.Sprintf("%.2000s", line)}
			if class != "add" {
				changed.Old, old = old, old+1
			} else {
				c.Added++
			}
			if class != "del" {
				changed.New, now = now, now+1
			} else {
				c.Removed++
			}
			if shown++; shown <= mostPatchLines {
				c.Lines = append(c.Lines, changed)
			} else if shown == mostPatchLines+1 {
				c.Lines = append(c.Lines, changedLine{Class: "hunk", Text: "the rest is too long to show"})
			}
		}
	}
	return changes
}

// changedName reads the header of a change, whose two names are the same but for their prefixes.
func changedName(header string) string {
	names := strings.TrimPrefix(strings.TrimPrefix(header, "diff "), "--git ")
	name := names[min(len(names), len(names)/2+1):]
	if plain, err := strconv.Unquote(name); err == nil {
		name = plain
	}
	return strings.TrimPrefix(name, "b/")
}

// markedLines reads lines that begin with + or -.
func markedLines(text string) (lines []changedLine) {
	for line := range strings.Lines(clip(text)) {
		lines = append(lines, changedLine{Class: lineClasses[line[0]], Text: strings.TrimSuffix(line, "\n")})
	}
	return lines
}
