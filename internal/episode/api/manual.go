package api

import (
	_ "embed"
	"fmt"
	"strings"
)

//go:embed manual.md
var manual string

// Manual returns API.md.
func Manual() string {
	var calls strings.Builder
	for _, call := range Calls {
		if !call.Internal {
			fmt.Fprintf(&calls, "- `%s` → %s\n  %s\n", call.signature(), call.Returns, call.Doc)
		}
	}
	return strings.Replace(manual, "{calls}\n", calls.String(), 1)
}

func (c Call) signature() string {
	var params []string
	starred := false
	for _, p := range c.Params {
		if p.KeywordOnly && !starred {
			params, starred = append(params, "*"), true
		}
		switch {
		case !p.Optional:
			params = append(params, p.Name)
		case p.Default == nil:
			params = append(params, p.Name+"=None")
		default:
			params = append(params, fmt.Sprintf("%s=%#v", p.Name, p.Default))
		}
	}
	return c.Name + "(" + strings.Join(params, ", ") + ")"
}
