package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"etude/internal/benchmark/hosted"
	"etude/internal/git"
	"etude/internal/method"
	"etude/internal/sandbox"
	"etude/internal/setup"
	"etude/internal/suggest"
	"etude/internal/task"
	"etude/internal/workspace"
)

// maxParallel catches a slip of the keyboard: each worker takes about 1 GB.
const maxParallel = 1024

// Plan checks the configuration, and turns its names into tasks and files.
func (c *Config) Plan(ctx context.Context) (plan method.Plan, err error) {
	for _, choice := range []struct {
		key, value string
		valid      []string
	}{
		{"method", c.Method, slices.Sorted(maps.Keys(method.Methods))},
		{"perception", c.Perception, hosted.Perceptions},
		{"robot", c.Robot, hosted.Robots},
		{"scenes", c.Scenes, hosted.Scenes},
		{"feedback", c.Feedback, task.Feedbacks},
		{"sandbox", c.Sandbox, sandbox.Names},
	} {
		if !slices.Contains(choice.valid, choice.value) {
			return plan, c.Mistake(choice.key, "%s", suggest.Unknown(choice.key, choice.value, choice.valid))
		}
	}
	for key, count := range map[string]int{"workers": c.Workers, "agents": c.Agents, "parallel": cmp.Or(c.Parallel, 1)} {
		if count < 1 || count > maxParallel {
			return plan, c.Mistake(key, "want 1 to %d, not %d", maxParallel, count)
		}
	}
	if err := c.checkKind(); err != nil {
		return plan, err
	} else if err := c.checkStudy(); err != nil {
		return plan, err
	}
	if c.Repo != "" {
		plan, err = c.planRepository(ctx)
	} else {
		plan, err = c.planRobots()
	}
	if err == nil {
		err = c.planStudy(ctx, &plan)
	}
	return plan, err
}

func (c *Config) planRobots() (plan method.Plan, err error) {
	for _, name := range c.Packages {
		if err := setup.CheckRequirement(name); err != nil {
			return plan, c.Mistake("packages", "%v", err)
		}
	}
	if c.TestTasks != nil { // a slip there should show before the coaching, not after it
		if _, err := c.tasks("test_tasks", c.TestTasks); err != nil {
			return plan, err
		}
	}
	if plan.Tasks, err = c.tasks(c.chosenTasks()); err != nil {
		return plan, err
	}
	if c.Planned = plan.Tasks; c.Libero != "" {
		c.Libero = c.Path(c.Libero)
	}
	if key, err := c.Check(plan.Tasks); err != nil {
		return plan, c.Mistake(key, "%v", err)
	} else if c.Program == "" {
		return plan, nil
	}
	if plan.Program, err = readProgram(c.Path(c.Program), plan.Tasks[0].Entry); err != nil {
		return plan, c.Mistake("program", "%v", err)
	}
	return plan, nil
}

// Path makes one of the configuration's paths absolute.
func (c *Config) Path(name string) string {
	if home, err := os.UserHomeDir(); err == nil && (name == "~" || strings.HasPrefix(name, "~/")) {
		return filepath.Join(home, name[1:])
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(c.Dir, name)
}

func (c *Config) tasks(key string, patterns []string) ([]task.Task, error) {
	if len(patterns) == 0 {
		return nil, c.Mistake(key, "name a task; `etude tasks` lists them")
	}
	all := hosted.Tasks()
	var chosen []task.Task
	for _, pattern := range patterns {
		matched := false
		for _, t := range all {
			if match, _ := path.Match(pattern, t.ID); !match {
				continue
			}
			if matched = true; !slices.Contains(task.IDs(chosen), t.ID) {
				chosen = append(chosen, t)
			}
		}
		if suite := strings.TrimSuffix(pattern, "/"); !matched && (suite == "libero/*" || slices.Contains(task.IDs(all), suite+"/0")) {
			return nil, c.Mistake(key, "%s is a set of tasks; write %s/* for all of them, or add a number, as in libero/goal/3", pattern, suite)
		} else if !matched {
			return nil, c.Mistake(key, "%s", suggest.Unknown("task", pattern, task.IDs(all)))
		}
	}
	for _, t := range chosen {
		if err := c.replaceCases(t); err != nil {
			return nil, err
		}
	}
	return chosen, nil
}

// replaceCases lets no case change its split.
func (c *Config) replaceCases(t task.Task) error {
	standard := task.Task{Cases: maps.Clone(t.Cases)}
	replaced := c.Cases.bySplit()
	for _, split := range task.Splits {
		for _, each := range replaced[split] {
			if _, err := task.ParseCases(string(each)); err != nil {
				return c.Mistake("cases."+string(split), "%v", err)
			}
			if own := standard.SplitOf(each); own != split {
				valid := task.FormatCases(standard.Cases[split])
				if split == task.Heldout {
					valid += ", or any seeds outside dev and val"
				}
				return c.Mistake("cases."+string(split), "case %s of %s is %s, not %s; choose from %s", each, t.ID, own, split, valid)
			}
		}
		if replaced[split] != nil {
			t.Cases[split] = replaced[split]
		}
	}
	return nil
}

// readProgram reads a folder, or a single file as the entry.
func readProgram(name, entry string) (git.Files, error) {
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no file or folder %s", name)
	} else if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		if info.Size() > git.MaxBytes {
			return nil, git.ErrTooLarge
		}
		data, err := os.ReadFile(name)
		return git.Files{entry: {Mode: git.Regular, Data: data}}, err
	}
	files, err := workspace.ReadProgram(name)
	if _, has := files[entry]; err == nil && !has {
		err = fmt.Errorf("%s has no %s; add one, or name the file itself", name, entry)
	}
	return files, err
}
