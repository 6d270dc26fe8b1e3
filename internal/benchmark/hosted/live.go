package hosted

import (
	"cmp"
	"context"

	"etude/internal/episode"
	"etude/internal/episode/wire"
	"etude/internal/task"
)

// A live episode keeps a worker to itself, so others play on workers of their own.
type live struct {
	*episode.Live
	painter
	closed, returned chan struct{}
}

// Live implements task.Stepper.
func (b *Benchmark) Live(ctx context.Context, t task.Task, program task.Program, c task.Case) (task.Live, error) {
	l := &live{closed: make(chan struct{}), returned: make(chan struct{})}
	begun := make(chan struct{})
	var failure error
	go func() {
		defer close(l.returned)
		failure = b.withWorker(ctx, t.ID, func(w *worker) (err error) {
			if l.Live, err = b.player.Live(ctx, w, b.instructed(t), program, c); err != nil {
				return err
			}
			// Not by the asker's context, whose end would kill the episode's simulator.
			l.painter = func(_ context.Context, request wire.Map) (answer wire.Map, _ error) {
				answer, err = w.Ask(ctx, request)
				return answer, err
			}
			close(begun)
			<-l.closed
			return cmp.Or(l.Err(), err)
		})
	}()
	select {
	case <-begun:
		return l, nil
	case <-l.returned:
		return nil, failure
	}
}

func (l *live) Close() {
	l.Live.Close()
	close(l.closed)
	<-l.returned
}
