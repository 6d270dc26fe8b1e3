package config

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"etude/internal/benchmark"
	"etude/internal/suggest"
	"etude/internal/task"
)

// kindOf finds the benchmark of a task or a pattern. What names none, such as
// */cube_stack or a slip, is the first's.
func kindOf(pattern string) *kind {
	family, _, _ := strings.Cut(pattern, "/")
	return &kinds[max(0, slices.IndexFunc(kinds, func(k kind) bool { return slices.Contains(k.families, family) }))]
}

// Source is the benchmark that the configuration's tasks are of, with its paths made absolute.
func (c *Config) Source() benchmark.Source { return c.resolved(c.kind()) }

func (c *Config) kind() *kind { return kindOf(slices.Concat(c.Tasks, c.TestTasks, []string{""})[0]) }

func (c *Config) resolved(k *kind) benchmark.Source {
	source := k.source(c)
	source.Resolve(c.Path)
	return source
}

// checkBenchmark refuses the tasks and the keys of a second benchmark.
func (c *Config) checkBenchmark() error {
	if len(c.Tasks) == 0 {
		return nil
	}
	own := c.kind()
	for key, patterns := range map[string][]string{"tasks": c.Tasks, "test_tasks": c.TestTasks} {
		if at := slices.IndexFunc(patterns, func(pattern string) bool { return kindOf(pattern) != own }); at >= 0 {
			return c.Mistake(key, "%s and %s are not of one benchmark; give each a run of its own, which may share a library", c.Tasks[0], patterns[at])
		}
	}
	foreign := slices.Clone(own.unused)
	for i, k := range kinds {
		if &kinds[i] != own {
			foreign = append(foreign, k.keys...)
		}
	}
	if at := slices.IndexFunc(foreign, c.isSet); at >= 0 {
		return c.Mistake(foreign[at], "this means nothing to %s; remove it", c.Tasks[0])
	}
	return nil
}

// Listed returns every task that `etude tasks` shows.
func (c *Config) Listed(ctx context.Context) (all []task.Task, err error) {
	for i := range kinds {
		tasks, err := c.resolved(&kinds[i]).Tasks(ctx, nil)
		if err != nil {
			return nil, c.Place(err)
		}
		all = append(all, tasks...)
	}
	return all, nil
}

// Find returns the tasks that the configuration names, without asking whether they could be played.
func (c *Config) Find(ctx context.Context) ([]task.Task, error) {
	if err := c.checkBenchmark(); err != nil {
		return nil, err
	}
	return c.tasks(ctx, "tasks", c.Tasks)
}

func (c *Config) tasks(ctx context.Context, key string, patterns []string) ([]task.Task, error) {
	if len(patterns) == 0 {
		return nil, c.Mistake(key, "name a task; `etude tasks` lists them")
	}
	all, err := c.Source().Tasks(ctx, patterns)
	if err != nil {
		return nil, c.Place(err)
	}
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
		if !matched {
			return nil, c.unknownTask(ctx, key, pattern, task.IDs(all))
		}
	}
	for _, t := range chosen {
		if err := c.replaceCases(t); err != nil {
			return nil, err
		}
	}
	return chosen, nil
}

func (c *Config) unknownTask(ctx context.Context, key, pattern string, known []string) error {
	if suite := strings.TrimSuffix(pattern, "/"); suite == "libero/*" || slices.Contains(known, suite+"/0") {
		return c.Mistake(key, "%s is a set of tasks; write %s/* for all of them, or add a number, as in libero/goal/3", pattern, suite)
	}
	if family, _, _ := strings.Cut(pattern, "/"); !slices.Contains(kindOf(pattern).families, family) {
		all, _ := Default().Listed(ctx) // the slip may be in the benchmark's name
		known = task.IDs(all)
	}
	return c.Mistake(key, "%s", suggest.Unknown("task", pattern, known))
}

// replaceCases lets no case change its split.
func (c *Config) replaceCases(t task.Task) error {
	standard, source := task.Task{Cases: maps.Clone(t.Cases)}, c.Source()
	replaced := c.Cases.bySplit()
	for _, split := range task.Splits {
		for _, each := range replaced[split] {
			if err := source.CheckCase(t, each); err != nil {
				return c.Mistake("cases."+string(split), "%v", err)
			}
			if own := standard.SplitOf(each); own != split {
				valid := task.FormatCases(standard.Cases[split])
				if split == task.Heldout && source.CheckCase(t, anySeed) == nil {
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

// anySeed is a case only of a benchmark that takes every seed.
const anySeed = "999999999"
