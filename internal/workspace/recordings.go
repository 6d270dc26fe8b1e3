package workspace

import (
	"maps"
	"path"
	"slices"

	"github.com/spf13/cobra"

	"etude/internal/task"
)

func (u *use) recordedVideoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "video [CASE]", Short: "Write the simulator's own video of an episode, an MP4", Args: cobra.MaximumNArgs(1)}
	chosen := u.cameraFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		e, camera, err := u.subject(args, chosen)
		if err != nil {
			return err
		}
		video, err := u.options.Recorder.Video(cmd.Context(), u.options.Task, e.States, camera)
		if err != nil {
			return err
		}
		return u.deliver(cmd, e.Name+"-"+camera+".mp4", video)
	}
	return cmd
}

func (u *use) observationsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "observations [CASE]", Short: "Write what an episode's program saw and did: pictures, states and actions", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			e, err := u.episode(args)
			if err != nil {
				return err
			}
			files, err := u.options.Recorder.Observations(e.States)
			if err != nil {
				return err
			}
			for _, name := range slices.Sorted(maps.Keys(files)) {
				if path.Ext(name) == ".jpg" {
					u.pictures = append(u.pictures, files[name])
				}
				if err := u.deliver(cmd, e.Name+"-"+name, files[name]); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

// cameras lists those that the feedback allows: ASPIRE shows only what a program could see.
func (w *Workspace) cameras() []string {
	switch o := w.options; {
	case o.Recorder != nil:
		return o.Recorder.Cameras(o.Task)
	case o.Feedback == task.FeedbackFull:
		return o.Renderer.Cameras(o.Task)
	default:
		return o.Renderer.Sensors(o.Task)
	}
}
