package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"etude/internal/benchmark/hosted"
	"etude/internal/benchmark/repo"
	"etude/internal/config"
	"etude/internal/episode"
	"etude/internal/lab"
	"etude/internal/library"
	"etude/internal/pool"
	"etude/internal/sandbox"
	"etude/internal/setup"
	"etude/internal/store"
	"etude/internal/task"
	"etude/internal/temp"
	"etude/internal/workspace"
)

// environments returns both sides' Pythons, building what the cache lacks.
func environments(ctx context.Context, p *progress) (host, program setup.Environment, err error) {
	python, err := setup.FindPython(ctx)
	if err == nil {
		host, err = python.Install(ctx, setup.Host, p.Say)
	}
	if err == nil {
		program, err = python.Install(ctx, setup.Program, p.Say)
	}
	return host, program, err
}

// hidden lists what neither a program nor an agent may see, wherever it lies.
func hidden(c *config.Config, run string) []string {
	home, _ := os.UserHomeDir()
	cache, _ := setup.CacheDir()
	binary, _ := os.Executable()
	paths := []string{run, filepath.Join(c.Dir, stateDir), home, cache, binary, temp.Home()}
	if c.Libero != "" { // its task files hold the goals
		paths = append(paths, c.Libero)
	}
	if c.Library != "" { // a control must not find what it is to go without
		paths = append(paths, c.Path(c.Library))
	}
	// Other runs hold held-out results too, and --out puts them anywhere.
	for _, name := range c.Shown() {
		shown, _ := filepath.EvalSymlinks(c.Path(name))
		_ = filepath.WalkDir(shown, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && store.IsRun(path) {
				paths = append(paths, path)
				return fs.SkipDir
			}
			return nil
		})
	}
	return paths
}

// openBenchmark starts the simulator for a run in the given folder.
func openBenchmark(ctx context.Context, p *progress, c *config.Config, run string) (*hosted.Benchmark, episode.Player, error) {
	player := episode.Player{Limits: c.Limits, Feedback: c.Feedback, Hide: hidden(c, run)}
	var host setup.Environment
	var err error
	if player.Sandbox, err = sandbox.Open(ctx, c.Sandbox); err != nil {
		return nil, player, err
	}
	if host, player.Python, err = environments(ctx, p); err != nil {
		return nil, player, err
	}
	var packages map[string]string
	if len(c.Packages) > 0 {
		if player.Python, packages, err = host.Python.Grant(ctx, c.Packages, p.Say); task.IsMisuse(err) {
			return nil, player, c.Mistake("packages", "%v", err)
		} else if err != nil {
			return nil, player, err
		}
	}
	benchmark, err := hosted.Open(ctx, hosted.Setup{
		Host: host, Player: player, Packages: packages, Options: c.Options, Tasks: c.Planned, Release: version(), Say: p.Say,
	})
	return benchmark, player, err
}

// openRepository takes the user's checkout for a run.
func openRepository(ctx context.Context, p *progress, c *config.Config, s *store.Store) (*repo.Benchmark, error) {
	box, err := sandbox.Open(ctx, c.Sandbox)
	if err != nil {
		return nil, err
	}
	for _, warning := range c.Project.Warnings {
		p.Say("warning: " + warning)
	}
	return repo.Open(ctx, c.Project, repo.Options{
		Programs: s.Programs, Slots: filepath.Join(s.Dir, "slots"), Sandbox: box, Hide: hidden(c, s.Dir), Release: version(),
	})
}

// withLab wires a lab around an open run, and takes it down again.
func withLab(ctx context.Context, p *progress, c *config.Config, s *store.Store, cast lab.Cast, use func(*lab.Lab) error) (err error) {
	options := lab.Options{Store: s, Pool: pool.NewLocal(c.Workers), Progress: p, Budget: c.Budget, Cast: cast, Agents: c.Agents, Prompts: c.Hashes}
	if c.WritesLibrary() {
		if options.Library, err = library.Open(ctx, c.Path(c.Library)); task.IsMisuse(err) {
			return c.Mistake("library", "%v", err)
		} else if err != nil {
			return err
		}
		defer options.Library.Close()
		python, err := setup.AnyPython(ctx)
		if options.Linter.Python = python.Exe; err != nil {
			return err
		}
	}
	if c.Project != nil {
		benchmark, err := openRepository(ctx, p, c, s)
		if err != nil {
			return err
		}
		options.Benchmark = benchmark
		options.Lend = func(ctx context.Context, tree string, setting task.Setting) (workspace.Desk, error) {
			return benchmark.Lend(ctx, tree, setting)
		}
	} else {
		benchmark, player, err := openBenchmark(ctx, p, c, s.Dir)
		if err != nil {
			return err
		}
		options.Benchmark, options.Sandbox, options.Python, options.Hide = benchmark, player.Sandbox, player.Python, player.Hide
		options.Linter.Vocabulary = hosted.Vocabulary()
	}
	defer options.Benchmark.Close()
	l, err := lab.Open(ctx, options)
	if err != nil {
		return err
	}
	return errors.Join(use(l), l.Close())
}

// withStore opens the run in dir or, with none named, one that is thrown away.
func withStore(ctx context.Context, dir string, use func(*store.Store) error) (err error) {
	if dir == "" {
		if dir, err = temp.Mkdir("run"); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
	}
	s, err := store.Open(ctx, dir)
	if err != nil {
		return err
	}
	return errors.Join(use(s), s.Close())
}
