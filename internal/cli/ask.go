package cli

import (
	"bufio"
	"context"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"etude/internal/readout"
	"etude/internal/task"
)

// answers reads standard input only when a line is wanted. One read may be left
// over from a question that was cut off, and serves the next.
var answers struct {
	sync.Mutex
	reader  *bufio.Reader
	pending chan typed
}

type typed struct {
	line string
	err  error
}

// Ask returns the line with which someone answers a question.
func (p *progress) Ask(ctx context.Context, question string) (string, error) {
	answers.Lock()
	defer answers.Unlock()
	if group, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP); err == nil && group != unix.Getpgrp() {
		return "", task.HostFailuref("the operator cannot be asked, as another program has the terminal; use try, judge or run, in the foreground")
	}
	// A key that was pressed earlier must not start a robot.
	if discardTyped() == nil && len(answers.pending) > 0 {
		answers.pending = nil
	}
	p.setAsking(true, readout.Line(question)+"\n")
	defer p.setAsking(false, "")
	if answers.reader == nil {
		answers.reader = bufio.NewReader(os.Stdin)
	}
	if answers.pending == nil {
		answers.pending = make(chan typed, 1)
		go func(into chan<- typed) {
			line, err := answers.reader.ReadString('\n')
			into <- typed{line, err}
		}(answers.pending)
	}
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case answer := <-answers.pending:
		if answers.pending = nil; answer.err != nil && answer.line == "" {
			return "", task.HostFailuref("no operator answers, as standard input has ended; run this at a terminal")
		}
		return readout.Line(answer.line), nil
	}
}

func (p *progress) setAsking(asking bool, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asking = asking
	p.redraw(text)
}
