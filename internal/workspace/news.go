package workspace

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"etude/internal/readout"
)

// news is what a slow benchmark has told of one run.
type news struct {
	mu    sync.Mutex
	lines []string
	// more is closed by the next line.
	more chan struct{}
}

func (n *news) add(line string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.lines = append(n.lines, readout.Line(line)); n.more != nil {
		close(n.more)
		n.more = nil
	}
}

// since returns the lines after the first so many, and a channel that waits for another.
func (n *news) since(read int) ([]string, <-chan struct{}) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.more == nil {
		n.more = make(chan struct{})
	}
	return n.lines[read:], n.more
}

// follow waits for a run. A shell gets its news at once, since the shell may be
// cut off. Over MCP there is only the answer, so news comes only in place of a result.
func (u *use) follow(ctx context.Context, out io.Writer, r *run, expired <-chan time.Time) error {
	for read := 0; ; {
		lines, more := r.news.since(read)
		select {
		case <-r.done:
			return nil
		default:
		}
		for i := 0; u.console != nil && i < len(lines); i, read = i+1, read+1 {
			fmt.Fprintln(u.console, "…", lines[i])
		}
		select {
		case <-more:
		case <-r.done:
		case <-ctx.Done():
			return nil
		case <-expired:
			if u.console == nil && len(lines) > 0 {
				fmt.Fprintln(out, "…", lines[len(lines)-1])
			}
			return errStillGoing
		}
	}
}
