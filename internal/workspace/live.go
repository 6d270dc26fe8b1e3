package workspace

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"etude/internal/git"
	"etude/internal/readout"
	"etude/internal/task"
)

// liveName is the CASE by which other commands mean the live episode.
const liveName = "live"

var errNotLive = task.Misusef("no live episode has begun; `sim live start [CASE]` begins one")

// A liveEpisode is a case and the blocks run on it. They are the truth: the
// episode itself can always be made again from them.
type liveEpisode struct {
	// turn is held by a command from its start to its end.
	turn    sync.Mutex
	on      task.Case
	modules git.Files
	blocks  []block
	// playing is nil before the start, and after a host failure.
	playing task.Live
	// asked is true once a case has been named, after which no other is begun unasked.
	asked bool

	mu sync.Mutex
	// interrupt ends the episode without waiting for a turn.
	interrupt context.CancelFunc
}

type block struct {
	task.Block
	source string
	// ticks is the episode's clock when the block ended.
	ticks int
}

func blockName(index int) string { return fmt.Sprintf("block%d", index+1) }

func (w *Workspace) stepsLive() bool {
	return w.options.Live != nil && w.options.Feedback == task.FeedbackFull
}

// replay begins the episode anew and runs blocks in it. It reports whether they
// took as many ticks, and raised, as before. If it fails, the blocks that there were remain.
func (u *use) replay(on task.Case, modules git.Files, blocks []block) (faithful bool, err error) {
	l := u.live
	if u.options.Player.EpisodesLeft() == 0 {
		return false, fmt.Errorf("%w: no episode is left, and to begin or replay a live one needs 1", task.ErrBudget)
	}
	l.close() // first, so that its simulator is free for the next
	ctx, cancel := context.WithCancel(u.lasting)
	l.mu.Lock()
	l.interrupt = cancel
	l.mu.Unlock()
	if l.playing, err = u.options.Live(ctx, modules, on); err != nil {
		return false, err
	}
	var again []block
	faithful = true
	for _, before := range blocks {
		b, err := l.run(len(again), before.source)
		if err != nil {
			return false, err
		}
		faithful = faithful && b.ticks == before.ticks && b.Kept == before.Kept
		if again = append(again, b); b.Fatal {
			break
		}
	}
	l.on, l.modules, l.blocks = on, modules, again
	u.publish()
	return faithful, nil
}

func (l *liveEpisode) run(index int, source string) (block, error) {
	ran, err := l.playing.Run(blockName(index), source)
	b := block{ran, source, l.playing.Episode().Ticks}
	if err != nil {
		l.close()
	}
	return b, err
}

// publish lets the other commands see the live episode as it stands.
func (w *Workspace) publish() readout.Played {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.latest[liveName] = readout.Played{Episode: w.live.playing.Episode(), Name: liveName}
	return w.latest[liveName]
}

// ended reports whether the last block left no program to run another.
func (l *liveEpisode) ended() bool { return len(l.blocks) > 0 && l.blocks[len(l.blocks)-1].Fatal }

// program joins the blocks into a script that reaches the same state.
func (l *liveEpisode) program() string {
	texts := make([]string, len(l.blocks))
	for i, b := range l.blocks {
		texts[i] = b.Kept
	}
	return strings.Join(texts, "\n")
}

// halt ends whatever block is running, so that its command gives up the turn.
func (l *liveEpisode) halt() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.interrupt != nil {
		l.interrupt()
	}
}

func (l *liveEpisode) close() {
	if l.playing != nil {
		l.playing.Close()
		l.playing = nil
	}
	l.halt()
}

// paint draws with the live episode's simulator if that is waiting, since to
// start another and load the scene can take a quarter of a minute.
func (w *Workspace) paint(draw func(task.Painter) error) error {
	if w.live.lend(draw) {
		return nil
	}
	return draw(w.options.Renderer)
}

func (l *liveEpisode) lend(draw func(task.Painter) error) (drawn bool) {
	if !l.turn.TryLock() {
		return false
	}
	defer l.turn.Unlock()
	if drawn = l.playing != nil && draw(l.playing) == nil; !drawn {
		l.close()
	}
	return drawn
}
