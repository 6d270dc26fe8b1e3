package api

import (
	_ "embed"
	"strings"
	"text/template"
)

//go:embed manual.md
var manual string

// A Reader is the situation that API.md is written for.
type Reader struct {
	// Family is "robosuite" or "libero".
	Family, Perception, Robot, Image string
	TwoArms, Tool                    bool
}

// Manual returns API.md.
func Manual(r Reader) string {
	var page strings.Builder
	// The page is ours, and a test fills it for every reader.
	_ = template.Must(template.New("").Parse(strings.Replace(manual, "{calls}\n", Layout{Family: r.Family}.Listing(), 1))).Execute(&page, r)
	return page.String()
}

// Values is the part of the manual that describes the robot API's types.
func Values() string {
	_, rest, _ := strings.Cut(manual, "\n## Values\n")
	values, _, _ := strings.Cut(rest, "\n## ")
	return "## Values\n" + values
}

func (c Call) signature() string {
	var params []string
	starred := false
	for _, p := range c.Params {
		if p.KeywordOnly && !starred {
			params, starred = append(params, "*"), true
		}
		if !p.Optional {
			params = append(params, p.Name)
			continue
		}
		params = append(params, p.Name+"="+Literal(p.Default))
	}
	return c.Name + "(" + strings.Join(params, ", ") + ")"
}
