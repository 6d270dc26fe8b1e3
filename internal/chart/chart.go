// Package chart draws curves as SVG. Places are percentages and colours are
// classes, so a chart fills any width with its text unscaled, in light or dark.
package chart

import (
	"fmt"
	"html"
	"html/template"
	"math"
	"strings"
)

// A Style is how a series joins its points.
type Style int

// The styles. Steps hold each value until the next, and the last to the chart's end.
const (
	Dots Style = iota
	Steps
	Line
	// Trend is a Line without dots.
	Trend
)

// A Point is one mark.
type Point struct {
	X, Y     float64
	Interval *[2]float64
	// Name tells it from others, and Link leads to more.
	Name, Link string
	// From, if set, is the point that a line to this one comes from.
	From *Point
}

// A Series is points of one kind.
type Series struct {
	Name string
	// Class picks its colour.
	Class  string
	Style  Style
	Points []Point
}

// A Chart is some series on the same axes.
type Chart struct {
	Title string
	// Caption says what the numbers are.
	Caption string
	X, Y    Axis
	// Until is how far the X axis goes, at least.
	Until  float64
	Series []Series
}

// Add leaves out a series without points.
func (c *Chart) Add(s Series) {
	if len(s.Points) > 0 {
		c.Series = append(c.Series, s)
	}
}

func (c Chart) scales() (x, y scale) {
	left, right, low, high := math.Inf(1), c.Until, math.Inf(1), math.Inf(-1)
	for _, s := range c.Series {
		for _, p := range s.Points {
			left, right, low, high = min(left, p.X), max(right, p.X), min(low, p.Y), max(high, p.Y)
			if p.Interval != nil {
				low, high = min(low, p.Interval[0]), max(high, p.Interval[1])
			}
			if p.From != nil {
				low, high = min(low, p.From.Y), max(high, p.From.Y)
			}
		}
	}
	return newScale(c.X.Unit, left, right), newScale(c.Y.Unit, low, high)
}

// SVG draws the chart. Labels lie outside its box, so it needs margins. It must have a series.
func (c Chart) SVG() template.HTML {
	x, y := c.scales()
	var out strings.Builder
	put := func(format string, args ...any) { fmt.Fprintf(&out, format, args...) }
	put(`<svg class="plot" role="img" aria-label="%s">`, html.EscapeString(c.Y.Label+" against "+c.X.Label))
	for _, tick := range y.ticks {
		put(`<line class="rule" x1="0" x2="100%%" y1="%.2f%%" y2="%.2[1]f%%"/><text class="y" x="-8" y="%.2[1]f%%" dy="4">%s</text>`, 100-y.at(tick), c.Y.Unit.Write(tick))
	}
	for _, tick := range x.ticks {
		put(`<text class="x" x="%.2f%%" y="100%%" dy="19">%s</text>`, x.at(tick), c.X.Unit.Write(tick))
	}
	put(`<text class="x label" x="50%%" y="100%%" dy="37">%s</text>`, html.EscapeString(c.X.Label))
	put(`<svg viewBox="0 0 100 100" preserveAspectRatio="none">`)
	for _, s := range c.Series {
		if path := s.path(x, y); path != "" {
			put(`<path class="curve %s" d="%s"/>`, html.EscapeString(s.Class), path)
		}
	}
	put(`</svg>`)
	for _, s := range c.Series {
		if s.Style == Trend && len(s.Points) > 1 {
			continue
		}
		put(`<g class="%s">`, html.EscapeString(s.Class))
		for _, p := range s.Points {
			if p.Interval != nil {
				put(`<line class="interval" x1="%.2f%%" x2="%.2[1]f%%" y1="%.2f%%" y2="%.2f%%"/>`, x.at(p.X), 100-y.at(p.Interval[0]), 100-y.at(p.Interval[1]))
			}
			dot := fmt.Sprintf(`<circle cx="%.2f%%" cy="%.2f%%" r="3.5"><title>%s</title></circle>`, x.at(p.X), 100-y.at(p.Y), html.EscapeString(c.describe(s, p)))
			if p.Link != "" { // a table has the same links for the keyboard
				dot = fmt.Sprintf(`<a href="%s" tabindex="-1">%s</a>`, html.EscapeString(p.Link), dot)
			}
			out.WriteString(dot)
		}
		put(`</g>`)
	}
	return template.HTML(out.String() + `</svg>`)
}

func (s Series) path(x, y scale) string {
	var path strings.Builder
	for i, p := range s.Points {
		across, up := x.at(p.X), 100-y.at(p.Y)
		switch {
		case s.Style == Dots && p.From != nil:
			from := max(0, x.at(p.From.X))
			fmt.Fprintf(&path, "M%.2f %.2fC%.2f %.2[2]f %.2[3]f %.2[5]f %.2[4]f %.2[5]f", from, 100-y.at(p.From.Y), (from+across)/2, across, up)
		case s.Style == Dots:
		case i == 0:
			fmt.Fprintf(&path, "M%.2f %.2f", across, up)
		case s.Style == Steps:
			fmt.Fprintf(&path, "H%.2fV%.2f", across, up)
		default:
			fmt.Fprintf(&path, "L%.2f %.2f", across, up)
		}
	}
	if s.Style == Steps {
		path.WriteString("H100")
	}
	return path.String()
}

func (c Chart) describe(s Series, p Point) string {
	text := fmt.Sprintf("%s: %s", s.Name, c.Y.Unit.Write(p.Y))
	if p.Interval != nil {
		text += fmt.Sprintf(" (%s to %s)", c.Y.Unit.Write(p.Interval[0]), c.Y.Unit.Write(p.Interval[1]))
	}
	if p.Name != "" {
		return p.Name + "\n" + text
	}
	return fmt.Sprintf("%s\n%s: %s", text, c.X.Label, c.X.Unit.Write(p.X))
}
