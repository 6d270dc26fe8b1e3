package lab

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"etude/internal/git"
	"etude/internal/task"
)

// continues matches a block that would change the statement before it.
var continues = regexp.MustCompile(`\A(\s*(#.*)?\n)*([ \t]+[^\s#]|(else|elif|except|finally)\b)`)

// blocks is the program of an interactive attempt: one file, to which what has been played stays put.
type blocks struct {
	// turn is held from a block's check to its outcome.
	turn  sync.Mutex
	kept  string
	moves int
}

// extend returns the entry alone, if it only adds to what is kept.
func (b *blocks) extend(entry string, program git.Files) (git.Files, error) {
	text := strings.TrimPrefix(strings.ReplaceAll(string(program[entry].Data), "\r\n", "\n"), "\uFEFF")
	if text = strings.TrimRight(text, " \t\n"); text != "" {
		text += "\n"
	}
	lines := strings.Count(b.kept, "\n")
	if block, adds := strings.CutPrefix(text, b.kept); !adds {
		return nil, task.Misusef("%s has been played up to line %d, and cannot be changed there; put that back, and add to the end", entry, lines)
	} else if b.kept != "" && continues.MatchString(block) {
		return nil, task.Misusef("line %d of %s ended a block that has been played; begin the next with a new statement, not indented", lines, entry)
	}
	return script(entry, text), nil
}

// keep spares a block that crashed before it moved anything, since nothing after it could ever run.
// It counts moves, not ticks, which differ from play to play where planning is random.
func (b *blocks) keep(program git.File, e task.Episode) {
	moves := 0
	for _, call := range cmp.Or(e.Trace, &task.Trace{}).Calls {
		moves += min(call.Ticks, 1)
	}
	if e.Outcome != task.Crash || moves > b.moves {
		b.kept, b.moves = string(program.Data), moves
	}
}

// final is what an attempt leaves: its program or, if that breaks the rule, what was played.
func (b *blocks) final(entry string, program git.Files) (_ git.Files, note string) {
	if program, err := b.extend(entry, program); err == nil {
		return program, ""
	}
	return script(entry, b.kept), "the program changed what had been played, so that stands"
}

func script(entry, text string) git.Files {
	return git.Files{entry: {Mode: git.Regular, Data: []byte(text)}}
}

// playByCase is play for a tree that holds each case's program in a folder of that name.
func (l *Lab) playByCase(ctx context.Context, key string, batch task.Batch, programs git.Files, each func(task.Episode) error) error {
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for _, c := range batch.Cases {
		one, entry := batch, batch.Task.Entry
		one.Cases = []task.Case{c}
		group.Go(func() error {
			return l.play(ctx, key, one, script(entry, string(programs[string(c)+"/"+entry].Data)), func(e task.Episode) error {
				mu.Lock()
				defer mu.Unlock()
				return each(e)
			})
		})
	}
	return group.Wait()
}
