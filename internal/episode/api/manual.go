package api

import (
	_ "embed"
	"fmt"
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
	var calls, page strings.Builder
	for _, call := range Calls {
		if !call.Internal && call.serves(r.Family) {
			fmt.Fprintf(&calls, "- `%s` → %s\n  %s\n", call.signature(), call.Returns, call.Doc)
		}
	}
	// The page is ours, and a test fills it for every reader.
	_ = template.Must(template.New("").Parse(strings.Replace(manual, "{calls}\n", calls.String(), 1))).Execute(&page, r)
	return page.String()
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
		value := fmt.Sprintf("%#v", p.Default)
		if python, differs := map[any]string{nil: "None", true: "True"}[p.Default]; differs {
			value = python
		}
		params = append(params, p.Name+"="+value)
	}
	return c.Name + "(" + strings.Join(params, ", ") + ")"
}
