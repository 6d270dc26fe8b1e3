package episode

import (
	"cmp"
	"context"
	"slices"

	"etude/internal/episode/wire"
	"etude/internal/task"
)

// A Live is all of a task.Live but its pictures. Its blocks share one program's sandbox and
// limits. The time between them counts for nothing.
type Live struct {
	ctx     context.Context
	relay   *relay
	episode task.Episode
	err     error
}

// Live begins an episode that waits for blocks of code.
func (p Player) Live(ctx context.Context, host Host, t task.Task, prog task.Program, c task.Case) (*Live, error) {
	r, err := p.begin(ctx, host, t, prog, c)
	if err != nil {
		return nil, err
	}
	l, opening := &Live{ctx: ctx, relay: r, episode: task.Episode{Trace: &task.Trace{}}}, r.opening(t)
	opening["live"] = true
	block, err := l.send(opening)
	if err == nil && block.Fatal {
		err = task.HostFailuref("the program's Python ended before its first block: %s", l.episode.Cause)
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Run implements task.Live.
func (l *Live) Run(name, source string) (task.Block, error) {
	return l.send(wire.Map{"name": name, "source": source})
}

func (l *Live) send(message wire.Map) (task.Block, error) {
	r := l.relay
	r.end(nil) // the block before has had its say
	end, err := r.run(l.ctx, message)
	if end == nil {
		r.ending.exit = r.program.stop()
	}
	var now task.Episode
	if l.err = cmp.Or(context.Cause(l.ctx), err); l.err == nil {
		now, l.err = r.verdict(l.ctx)
	}
	if l.err != nil {
		return task.Block{}, l.err
	}
	block := task.Block{Kept: wire.Get[string](end, "kept"), Fatal: end == nil || r.ending.flooded, Trace: *now.Trace}
	before := l.episode.Trace
	first := len(before.Calls)
	block.Trace.Calls = slices.Clone(now.Trace.Calls[first:])
	// What earlier blocks printed after their last call belongs before this block's first.
	if now.Trace.Result = ""; len(block.Trace.Calls) == 0 {
		now.Trace.Output = before.Output + now.Trace.Output
	} else {
		r.trace.Calls[first].Output = before.Output + r.trace.Calls[first].Output
		now.Trace.Calls[first].Output = r.trace.Calls[first].Output
	}
	l.episode = now
	return block, nil
}

// Episode implements task.Live.
func (l *Live) Episode() task.Episode { return l.episode }

// Err returns what made the host unfit for another episode, if anything has.
func (l *Live) Err() error { return l.err }

// Close implements task.Live.
func (l *Live) Close() { l.relay.program.close() }
