package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"etude/internal/archive"
	reports "etude/internal/report"
	"etude/internal/task"
	"etude/internal/web"
)

func reportCommand(p *progress) *cobra.Command {
	cmd := &cobra.Command{Use: "report RUN -o FILE", Short: "Write a run's report: one HTML page, or Markdown, CSV or LaTeX", Args: cobra.ExactArgs(1)}
	file := cmd.Flags().StringP("out", "o", "", "the file, ending in .html, .md, .csv or .tex")
	videos := cmd.Flags().Uint8("videos", 4, "the most videos in an HTML page")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, kind := cmd.Context(), strings.ToLower(filepath.Ext(*file))
		write := map[string]func(*archive.Run) []byte{".md": reports.Markdown, ".markdown": reports.Markdown, ".csv": reports.CSV, ".tex": reports.LaTeX}[kind]
		if write == nil && kind != ".html" && kind != ".htm" {
			return task.Misusef("-o: name a file that ends in .html, .md, .csv or .tex")
		} else if info, err := os.Stat(filepath.Dir(*file)); err != nil || !info.IsDir() {
			return task.Misusef("-o: there is no folder %s; make it first", filepath.Dir(*file))
		}
		dir, err := findFolder(ctx, "report", args[0])
		if err != nil {
			return err
		}
		run, err := archive.Open(ctx, dir)
		if err != nil {
			return err
		}
		var data []byte
		if write != nil {
			data = write(run)
		} else if data, err = web.Report(ctx, run, web.Filming{Most: int(*videos), Open: drawer(p), Say: p.Say}); err != nil {
			return err
		}
		if err := os.WriteFile(*file, data, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s; the run is %s\n", *file, run.Status)
		return nil
	}
	return cmd
}
