package workspace

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"etude/internal/readout"
	"etude/internal/suggest"
	"etude/internal/task"
)

const (
	maxBlockKB = 128
	maxBlocks  = 500
)

func (u *use) liveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "live", Short: "Run code one block at a time in a dev episode that waits in between",
		Long: "Run code one block at a time in a dev episode that waits in between.\n" +
			"The other commands take `live` as their CASE, as in `sim frame live --call 3`.",
	}
	cmd.AddCommand(u.liveStartCommand(), u.liveRunCommand(), u.liveUndoCommand(), u.liveSaveCommand(), u.liveStopCommand())
	suggest.Teach(cmd)
	return cmd
}

// inTurn runs one live command at a time.
func (u *use) inTurn(cmd *cobra.Command, do func(l *liveEpisode) error) error {
	u.live.turn.Lock()
	defer u.live.turn.Unlock()
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	err := do(u.live)
	if errors.Is(err, context.Canceled) && cmd.Context().Err() == nil {
		return task.Misusef("the live episode was stopped")
	}
	return err
}

func (u *use) liveStartCommand() *cobra.Command {
	return &cobra.Command{
		Use: "start [CASE]", Short: "Begin a live episode (default: the first dev case) in place of any other; costs one episode",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return u.inTurn(cmd, func(*liveEpisode) error { return u.begin(cmd, args) })
		},
	}
}

func (u *use) begin(cmd *cobra.Command, args []string) error {
	dev := u.options.Task.Cases[task.Dev]
	on := dev[0]
	if len(args) > 0 {
		on, u.live.asked = task.Case(args[0]), true
	}
	// The Player refuses it too, but by then the episode before is closed.
	if !slices.Contains(dev, on) {
		return task.Misusef("case %.20s is not a dev case; choose from %s", on, task.FormatCases(dev))
	}
	modules, err := u.snapshot(cmd.Context())
	if err == nil {
		_, err = u.replay(on, modules, nil)
	}
	if err == nil {
		cmd.Printf("live on case %s%s\n", on, u.budgetLeft())
	}
	return err
}

// rewind replays the first blocks.
func (u *use) rewind(cmd *cobra.Command, count int) error {
	faithful, err := u.replay(u.live.on, u.live.modules, u.live.blocks[:count])
	if err == nil && !faithful {
		cmd.Println("the replay went another way: a block depends on the clock, or on chance")
	}
	return err
}

func (u *use) liveRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run [CODE]", Args: cobra.MaximumNArgs(1),
		Short: "Run a block of Python in the live episode, and show its calls, prints and last value; variables persist",
		Example: "  sim live run 'cube = localize_object(\"red cube\"); cube.geometry.center'\n" +
			"  sim live run",
	}
	draw, chosen := new(false), func() (string, error) { return "", nil }
	if u.options.Means.Pictures {
		cmd.Example += " --frame"
		draw, chosen = cmd.Flags().Bool("frame", false, "then draw the scene, with the marks of the block's last call; sim frame live --call N draws another's"), u.cameraFlag(cmd)
	}
	cmd.Example += " < block.py"
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		camera, err := chosen()
		if err != nil {
			return err
		}
		source, err := u.readBlock(args)
		if err != nil {
			return err
		}
		var e readout.Played
		var earlier int
		if err := u.inTurn(cmd, func(l *liveEpisode) (err error) {
			if err = u.prepare(cmd); err == nil {
				earlier = len(l.playing.Episode().Trace.Calls)
				e, err = u.runBlock(cmd, source, earlier)
			}
			return err
		}); err != nil || !*draw && !cmd.Flags().Changed("camera") {
			return err
		}
		shot := task.Shot{Tick: e.Ticks}
		if made := len(e.Trace.Calls); made > earlier {
			shot.Call = made
		}
		return u.frame(cmd, e, camera, shot)
	}
	return cmd
}

func (u *use) readBlock(args []string) (string, error) {
	var source string
	if len(args) > 0 && args[0] != "-" {
		source = args[0]
	} else if u.console != nil {
		data, err := io.ReadAll(io.LimitReader(u.console, maxBlockKB<<10+1))
		if err != nil {
			return "", context.Canceled // the client has gone
		}
		source = string(data)
	}
	switch {
	case len(source) > maxBlockKB<<10:
		return "", task.Misusef("the block is over %d KB; put its data in a file of the workspace, then `sim live start`", maxBlockKB)
	case !utf8.ValidString(source):
		return "", task.Misusef("the block is not text; save it as UTF-8")
	case strings.TrimSpace(source) == "":
		return "", task.Misusef("the block is empty; give its code as an argument or on standard input")
	}
	return strings.TrimRight(strings.ReplaceAll(strings.TrimPrefix(source, "\uFEFF"), "\r\n", "\n"), "\n") + "\n", nil
}

// prepare leaves an episode that can run another block.
func (u *use) prepare(cmd *cobra.Command) (err error) {
	l := u.live
	if l.on == "" && l.asked {
		err = errNotLive
	} else if l.on == "" {
		err = u.begin(cmd, nil)
	} else if l.playing == nil && !l.ended() {
		err = u.rewind(cmd, len(l.blocks))
	}
	switch {
	case err != nil:
		return err
	case l.ended():
		return task.Misusef("%s ended the episode; `sim live undo` takes it back", blockName(len(l.blocks)-1))
	case len(l.blocks) >= maxBlocks:
		return task.Misusef("the episode has %d blocks; save them, start anew, and run the file as one block", maxBlocks)
	}
	return nil
}

func (u *use) runBlock(cmd *cobra.Command, source string, earlier int) (readout.Played, error) {
	l := u.live
	b, err := l.run(len(l.blocks), source)
	if err != nil {
		return readout.Played{}, err
	}
	e := u.publish()
	readout.Block(cmd.OutOrStdout(), b.Block, earlier)
	if b.Kept == "" && !b.Fatal {
		cmd.Println("nothing ran, and the block is not kept")
		return e, nil
	}
	l.blocks = append(l.blocks, b)
	cmd.Println(l.standing())
	return e, nil
}

// standing says in a line where the episode is.
func (l *liveEpisode) standing() string {
	e, last, state := l.playing.Episode(), "the start", "unsolved"
	if len(l.blocks) > 0 {
		last = blockName(len(l.blocks) - 1)
	}
	switch {
	case l.ended():
		state = strings.TrimSuffix("the episode is over, "+string(e.Outcome)+": "+readout.Line(e.Cause), ": ")
	case e.Outcome == task.Pass:
		state = "solved"
	case e.Outcome == task.Timeout:
		state = "unsolved, and out of ticks"
	}
	return "after " + last + ": tick " + strconv.Itoa(e.Ticks) + ", " + state
}

func (u *use) liveUndoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "undo", Short: "Take back the last block, by replaying the others; costs one episode", Args: cobra.NoArgs}
	count := cmd.Flags().Int("blocks", 1, "how many to take back")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return u.inTurn(cmd, func(l *liveEpisode) error {
			if l.on == "" {
				return errNotLive
			} else if *count < 1 || *count > len(l.blocks) {
				return task.Misusef("cannot undo %d; the live episode has %s", *count, readout.Count(len(l.blocks), "block"))
			}
			err := u.rewind(cmd, len(l.blocks)-*count)
			if err == nil {
				cmd.Println(l.standing() + u.budgetLeft())
			}
			return err
		})
	}
	return cmd
}

func (u *use) liveSaveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "save [FILE]", Args: cobra.MaximumNArgs(1),
		Short: "Write the blocks as a program that replays to the same state, such as program.py (default: print it)",
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return u.inTurn(cmd, func(l *liveEpisode) error {
			switch {
			case len(l.blocks) == 0:
				return task.Misusef("there is no block to save; `sim live run CODE` runs one")
			case l.ended():
				return task.Misusef("%s ended the episode, and would end the program; `sim live undo` first", blockName(len(l.blocks)-1))
			case len(args) == 0:
				cmd.Print(readout.Plain(l.program()))
				return nil
			case !filepath.IsLocal(args[0]) || filepath.Ext(args[0]) != ".py":
				return task.Misusef("name a .py file by its path within the workspace, such as %s", u.options.Task.Entry)
			case u.write(args[0], []byte(l.program())) != nil:
				return task.Misusef("cannot write %.200s; name another file", args[0])
			}
			cmd.Printf("saved %s to %s\n", readout.Count(len(l.blocks), "block"), readout.Line(args[0]))
			return nil
		})
	}
	return cmd
}

func (u *use) liveStopCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stop", Short: "End the live episode, even in the middle of a block, and forget its blocks", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			l := u.live
			l.halt()
			l.turn.Lock() // even if the client has gone, since the episode has
			defer l.turn.Unlock()
			if l.on == "" {
				cmd.Println("no live episode is going")
			} else {
				cmd.Printf("stopped after %s\n", readout.Count(len(l.blocks), "block"))
			}
			l.close()
			l.on, l.modules, l.blocks, l.asked = "", nil, nil, false
			return nil
		},
	}
}
