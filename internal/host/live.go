package host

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
	Painter
	closed, returned chan struct{}
}

// Live serves a task.Stepper.
func (c *Crew) Live(ctx context.Context, player episode.Player, d Description, program task.Program, played task.Case) (task.Live, error) {
	l := &live{closed: make(chan struct{}), returned: make(chan struct{})}
	begun := make(chan struct{})
	var failure error
	go func() {
		defer close(l.returned)
		failure = c.With(ctx, d.ID, func(w *Worker) (err error) {
			if l.Live, err = player.Live(ctx, d.On(w), d.Task, program, played); err != nil {
				return err
			}
			// Not by the asker's context, whose end would kill the episode's simulator.
			l.Painter = func(_ context.Context, request wire.Map) (answer wire.Map, _ error) {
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
