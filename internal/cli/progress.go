package cli

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/term"

	"etude/internal/readout"
)

const (
	redrawPeriod = 120 * time.Millisecond
	// logPeriod keeps a night's log readable.
	logPeriod    = 30 * time.Second
	mostStatuses = 10
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// progress implements lab.Progress: live lines on a terminal, plain ones elsewhere.
// It does without Charm's drawing libraries, whose tables take 40 ms to build
// whenever this binary starts, which is twice for every sandbox.
type progress struct {
	out     *os.File
	live    bool
	started time.Time

	mu       sync.Mutex
	statuses map[string]string
	logged   map[string]time.Time
	drawn    int // live lines on the screen
	// asking keeps the live lines off the screen while someone types.
	asking bool
}

func newProgress(out *os.File) *progress {
	p := &progress{
		out: out, live: term.IsTerminal(out.Fd()) && os.Getenv("TERM") != "dumb", started: time.Now(),
		statuses: map[string]string{}, logged: map[string]time.Time{},
	}
	if p.live {
		go func() {
			for range time.Tick(redrawPeriod) {
				p.mu.Lock()
				p.redraw("")
				p.mu.Unlock()
			}
		}()
	}
	return p
}

func (p *progress) Say(line string) { p.Quote(readout.Line(line)) }

// Quote keeps a text's lines and indents.
func (p *progress) Quote(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.redraw(readout.Plain(text) + "\n")
}

func (p *progress) Status(key, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch text = readout.Line(text); {
	case text == "":
		delete(p.statuses, key)
		delete(p.logged, key)
		p.redraw("")
	case p.live:
		p.statuses[key] = text
	case time.Since(p.logged[key]) >= logPeriod:
		p.logged[key] = time.Now()
		p.redraw(text + "\n")
	}
}

func (p *progress) Glimpse(key, text string) {
	if p.live {
		p.Status(key, text)
	}
}

// Close clears the live lines.
func (p *progress) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.statuses)
	p.redraw("")
}

// redraw replaces the live lines by a text that stays, then draws them below it.
func (p *progress) redraw(text string) {
	var screen strings.Builder
	if p.drawn > 0 {
		fmt.Fprintf(&screen, "\r\x1b[%dA\x1b[J", p.drawn) // up, and erase below
	}
	screen.WriteString(text)
	keys := slices.Sorted(maps.Keys(p.statuses))
	if p.drawn = min(len(keys), mostStatuses); p.asking {
		p.drawn = 0
	}
	elapsed := time.Since(p.started)
	for _, key := range keys[:p.drawn] {
		line := fmt.Sprintf("%c %v  %s", spinner[int(elapsed/redrawPeriod)%len(spinner)], elapsed.Truncate(time.Second), p.statuses[key])
		// A line that wrapped would throw off the count.
		if width, _, err := term.GetSize(p.out.Fd()); err == nil && width > 1 {
			line = fmt.Sprintf("%.*s", width-1, line)
		}
		screen.WriteString(line + "\n")
	}
	if screen.Len() > 0 {
		_, _ = p.out.WriteString(screen.String())
	}
}
