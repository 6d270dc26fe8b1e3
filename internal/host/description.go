package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"etude/internal/episode"
	"etude/internal/episode/api"
	"etude/internal/episode/wire"
	"etude/internal/task"
)

// mostTicks keeps an episode's record within one message.
const mostTicks = 200_000

// A name becomes part of a path, and stands in globs and lists.
var (
	taskID     = regexp.MustCompile(`^\w+(/\w[\w.@-]{0,99}){1,3}$`)
	cameraName = regexp.MustCompile(`^\w[\w.-]{0,99}$`)
)

// IsTaskID reports whether a host's task may have this name.
func IsTaskID(id string) bool { return taskID.MatchString(id) }

// A Description is what a host says of one of its tasks.
type Description struct {
	task.Task
	Layout api.Layout
	// Success ends the sentence "An episode passes if", and Rule is its short form for results.
	Success, Rule string
	// Manual goes into API.md, and Note to the user.
	Manual, Note string
	// Pictures names the cameras from which episodes are drawn.
	Pictures                       []string
	Repeatable, Hardware, Operator bool

	// scene holds what the answer to a reset need not repeat.
	scene wire.Map
}

// Seeds returns the usual cases of a task.
func Seeds() map[task.Split][]task.Case {
	return map[task.Split][]task.Case{task.Heldout: task.Seeds(1, 100), task.Dev: task.Seeds(101, 125), task.Val: task.Seeds(126, 150)}
}

// Describe asks a host about some tasks or, with none named, about all.
func Describe(ctx context.Context, host episode.Host, ids []string) ([]Description, error) {
	answer, err := host.Ask(ctx, wire.Map{"op": "tasks", "ids": append([]string{}, ids...)})
	if err != nil {
		return nil, err
	}
	var all []Description
	var described []string
	for _, given := range wire.Get[[]any](answer, "tasks") {
		d, err := parseDescription(wire.Get[wire.Map](given))
		if err == nil && slices.Contains(described, d.ID) {
			err = errors.New("it is listed twice")
		}
		if err != nil {
			return nil, task.HostFailuref("the host's task %.100q: %w", d.ID, err)
		}
		all, described = append(all, d), append(described, d.ID)
	}
	if at := slices.IndexFunc(ids, func(id string) bool { return !slices.Contains(described, id) }); at >= 0 {
		return nil, task.HostFailuref("the host does not describe %s", ids[at])
	} else if len(all) == 0 {
		return nil, task.HostFailuref("the host lists no task")
	}
	return all, nil
}

func parseDescription(given wire.Map) (d Description, err error) {
	text := func(key string) string { return wire.Get[string](given, key) }
	d = Description{
		Task:    task.Task{ID: text("id"), Instruction: text("instruction"), Entry: "program.py"},
		Success: cmp.Or(text("success"), "that has been done"), Rule: text("rule"), Manual: text("manual"), Note: text("note"),
		Operator: wire.Get[bool](given, "operator"), scene: given,
	}
	d.Hardware = d.Operator || wire.Get[bool](given, "hardware")
	d.Repeatable = !d.Hardware && wire.Get[bool](given, "repeatable")
	for _, name := range wire.Get[[]any](given, "pictures") {
		if d.Pictures = append(d.Pictures, fmt.Sprint(name)); !cameraName.MatchString(fmt.Sprint(name)) {
			return d, fmt.Errorf("pictures: %.40q is no name for a camera", name)
		}
	}
	if !IsTaskID(d.ID) {
		return d, errors.New("want an id such as host/reach, of letters, digits and _ . @ -")
	}
	if d.Layout, err = api.ParseLayout(given); err != nil {
		return d, err
	}
	if d.Layout.Horizon < 1 || d.Layout.Horizon > mostTicks {
		return d, fmt.Errorf("horizon: want a whole number from 1 to %d", mostTicks)
	}
	if d.Layout.Actions != nil {
		d.Entry = task.PolicyEntry
	} else if given["calls"] == nil && len(d.Layout.Arms) == 0 {
		return d, errors.New("give actions for a policy, or calls for a script")
	}
	err = d.readCases(wire.Get[wire.Map](given, "cases"))
	return d, err
}

func (d *Description) readCases(given wire.Map) (err error) {
	if d.Cases = Seeds(); d.Hardware {
		for split, count := range map[task.Split]int{task.Dev: 5, task.Val: 5, task.Heldout: 10} {
			d.Cases[split] = d.Cases[split][:count]
		}
	}
	for name, list := range given {
		if !slices.Contains(task.Splits, task.Split(name)) {
			return fmt.Errorf("cases: want dev, val and heldout, not %.40q", name)
		} else if d.Cases[task.Split(name)], err = task.ParseCases(fmt.Sprint(list)); err != nil {
			return fmt.Errorf("cases: %w", err)
		}
	}
	splits := map[task.Case]task.Split{}
	for _, split := range task.Splits {
		for _, c := range d.Cases[split] {
			if other, twice := splits[c]; twice {
				return fmt.Errorf("cases: %s is both %s and %s", c, other, split)
			}
			splits[c] = split
		}
	}
	return nil
}

// On returns the host with its description laid under each answer to a reset.
func (d Description) On(host episode.Host) episode.Host { return described{host, d.scene} }

type described struct {
	episode.Host
	scene wire.Map
}

func (d described) Ask(ctx context.Context, request wire.Map) (wire.Map, error) {
	answer, err := d.Host.Ask(ctx, request)
	if err == nil && request["op"] == "reset" {
		answer = overlaid(d.scene, answer)
	}
	return answer, err
}

func overlaid(under, over wire.Map) wire.Map {
	both := wire.Map{}
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}
