package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"etude/internal/suggest"
	"etude/internal/task"
)

const framesDir = "frames"

func (w *Workspace) frameCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "frame [CASE]", Short: "Draw a moment of an episode (default: its end) to a PNG, and print the path",
		Args: cobra.MaximumNArgs(1),
	}
	cameras, flags := w.options.Player.Cameras(), cmd.Flags()
	camera := flags.String("camera", cameras[0], "one of "+strings.Join(cameras, ", "))
	before := flags.Int("before", 0, "the moment before this call, as the trace numbers them")
	after := flags.Int("after", 0, "the moment after this call")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		e, err := w.episode(args)
		if err != nil {
			return err
		}
		calls, tick := e.Trace.Calls, e.Ticks
		switch {
		case !slices.Contains(cameras, *camera):
			err = task.Misusef("--camera: %s", suggest.Unknown("camera", *camera, cameras))
		case flags.Changed("before") && flags.Changed("after"):
			err = task.Misusef("give --before or --after, not both")
		case flags.Changed("before"):
			if err = checkCall("--before", *before, calls); err == nil {
				tick = calls[*before-1].Tick
			}
		case flags.Changed("after"):
			if err = checkCall("--after", *after, calls); err == nil {
				tick = calls[*after-1].Tick + calls[*after-1].Ticks
			}
		}
		if err != nil {
			return err
		}
		png, err := w.options.Player.Frame(cmd.Context(), e, *camera, tick)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("%s/%s-%s-tick%d.png", framesDir, e.Case, *camera, tick)
		if w.write(name, png) != nil {
			return task.Misusef("cannot write %s; make %s an ordinary folder", name, framesDir)
		}
		cmd.Println(name)
		return nil
	}
	return cmd
}

func checkCall(flag string, number int, calls []task.Call) error {
	if number < 1 || number > len(calls) {
		return task.Misusef("%s: no call %d; the episode made %d, counted from 1", flag, number, len(calls))
	}
	return nil
}

// write creates a file anew inside the workspace, whatever links or pipes the
// agent has left in its way.
func (w *Workspace) write(name string, data []byte) error {
	root, err := os.OpenRoot(w.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(framesDir, 0o755); err != nil {
		return err
	}
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
