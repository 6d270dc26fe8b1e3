package repo

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"etude/internal/git"
	"etude/internal/suggest"
	"etude/internal/task"
)

// maxOutside bounds the mounts of one sandbox, each of which slows its start.
const maxOutside = 500

// caches are ignored files that would only hold stale results.
var caches = []string{"**/__pycache__", "**/*.pyc", "**/.{pytest,mypy,ruff}_cache", "**/.DS_Store", "**/.etude"}

// A Project is a checkout that has been found fit for a run. Finding out writes nothing.
type Project struct {
	Settings
	// Warnings are what the user should know before leaving the run alone.
	Warnings []string

	checkout              git.Checkout
	tracked               map[string]git.Mode
	edit, protect, hidden patterns
	// evaluator lists the evaluator's own files, unless edit names them.
	evaluator []string
	// outside lists what a trial gets from the checkout and not from its tree:
	// ignored files, submodules and filtered files. writable lies within it.
	outside, writable []string
	// secrets lists what the hidden patterns match in the checkout, and runs the
	// folders of runs there, both as absolute paths.
	secrets, runs []string
	tools         tools
}

// Inspect refuses, with a task.Misuse, whatever would go wrong later.
func Inspect(ctx context.Context, settings Settings) (*Project, error) {
	checkout, err := git.OpenCheckout(ctx, settings.Dir)
	if err != nil {
		return nil, task.Misusef("repo: %w", err)
	}
	p := &Project{Settings: settings, checkout: checkout}
	p.Dir = checkout.Dir
	if len(p.Edit) == 0 {
		p.Edit = []string{"."}
	}
	var writable, absent patterns
	for _, list := range []struct {
		key   string
		given []string
		into  *patterns
	}{
		{"edit", p.Edit, &p.edit}, {"protect", p.Protect, &p.protect}, {"hidden", p.Hidden, &p.hidden},
		{"writable", p.Writable, &writable}, {"absent", slices.Concat(p.Absent, caches), &absent},
	} {
		if *list.into, err = newPatterns(list.key, p.Dir, list.given); err != nil {
			return nil, err
		}
	}
	if p.tracked, err = checkout.Tracked(ctx); err != nil {
		return nil, task.Misusef("repo: %s has no commit yet; commit the starting point", p.Dir)
	}
	if _, err := p.Head(ctx, ""); err != nil {
		return nil, err
	}
	ignored, uncommitted, err := checkout.Status(ctx)
	if err == nil {
		err = p.findOutside(ctx, ignored, uncommitted, absent)
	}
	if err == nil {
		err = p.findWritable(ctx, writable)
	}
	if err == nil {
		err = p.findSecrets()
	}
	if err == nil {
		p.tools, err = findTools(ctx, p)
	}
	if err == nil {
		err = p.findEvaluator()
	}
	if err == nil {
		_, _, err = p.gpus()
	}
	if file, _ := filepath.EvalSymlinks(p.Configuration); p.tracked[p.inside(".", file)] != "" {
		p.protect = append(p.protect, p.inside(".", file))
	}
	if edited := slices.DeleteFunc(uncommitted, func(name string) bool { return p.tracked[name] == "" || slices.Contains(p.outside, name) }); len(edited) > 0 {
		p.warn("trials start from the last commit, without your uncommitted edits to %s", some(edited))
	}
	return p, err
}

func (p *Project) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

func some(names []string) string {
	if len(names) > 3 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:3], ", "), len(names)-3)
	}
	return strings.Join(names, ", ")
}

func (p *Project) path(name string) string { return filepath.Join(p.Dir, name) }

func (p *Project) findOutside(ctx context.Context, ignored, uncommitted []string, absent patterns) (err error) {
	if p.outside, err = p.checkout.Filtered(ctx, slices.Sorted(maps.Keys(p.tracked))); err != nil {
		return err
	}
	for name, mode := range p.tracked {
		if mode == git.Submodule {
			p.outside = append(p.outside, name)
		}
	}
	// An earlier run's folder holds held-out results.
	var runs []string
	for _, name := range ignored {
		dir := os.DirFS(p.path(name))
		found, _ := fs.Glob(dir, "*/programs.git")
		for _, inside := range append(found, "programs.git", ".") {
			if repository := filepath.Join(name, inside); filepath.Base(repository) == "programs.git" && exists(p.path(repository)) {
				runs = append(runs, filepath.Dir(repository))
			}
		}
	}
	for _, run := range runs {
		p.runs = append(p.runs, p.path(run))
	}
	for _, name := range ignored {
		if !absent.match(name) && !slices.ContainsFunc(runs, func(run string) bool { return within(run, name) }) {
			p.outside = append(p.outside, name)
		}
	}
	for _, file := range p.Logs {
		if name := p.inside(".", file); filepath.IsLocal(name) && !p.isOutside(name) {
			p.outside = append(p.outside, name)
		}
	}
	// Held-out data is often kept out of git altogether.
	for _, name := range uncommitted {
		if p.hidden.match(name) && p.tracked[name] == "" {
			p.outside = append(p.outside, name)
		}
	}
	if slices.Sort(p.outside); len(p.outside) > maxOutside {
		return task.Misusef("repo: %d files and folders are ignored or filtered (%s), and a trial can be shown %d; gather them in folders, or list those that the evaluator can do without under `absent`",
			len(p.outside), some(p.outside), maxOutside)
	}
	return nil
}

func (p *Project) isOutside(name string) bool {
	return slices.ContainsFunc(p.outside, func(outside string) bool { return within(outside, name) })
}

// Containing returns the committed files that may be edited and hold some text.
func (p *Project) Containing(ctx context.Context, text string) (git.Files, error) {
	found, err := p.checkout.Containing(ctx, text)
	if err != nil {
		return nil, err
	}
	return p.readEditable(p.Dir, found)
}

func (p *Project) readEditable(dir string, names []string) (git.Files, error) {
	files := git.Files{}
	return files, git.ReadNamed(dir, slices.DeleteFunc(names, func(name string) bool { return p.refusal(name) != "" }), files)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// expand returns the outermost paths of the checkout that one pattern matches.
func (p *Project) expand(pattern string) []string {
	if exists(p.path(pattern)) {
		return []string{pattern}
	}
	found, _ := doublestar.Glob(os.DirFS(p.Dir), pattern, doublestar.WithNoFollow())
	for i, name := range found {
		found[i] = patterns{pattern}.outermost(name)
	}
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(name string) bool { return name == "" || within(".git", name) })
}

func (p *Project) findWritable(ctx context.Context, writable patterns) error {
	if len(writable) > 0 && len(p.hidden) > 0 {
		return task.Misusef("writable: with `hidden`, a path that outlives an evaluation could carry hidden data to the agent; list it under `absent`, and each evaluation makes its own")
	}
	for _, pattern := range writable {
		found := p.expand(pattern)
		if len(found) == 0 {
			return task.Misusef("writable: nothing matches %q; create it first. What is not there, each evaluation can make for itself", pattern)
		}
		for _, name := range found {
			if !p.checkout.Ignores(ctx, name) {
				return task.Misusef("writable: git does not ignore %s; a trial changes other files only through a commit", name)
			}
			p.writable = append(p.writable, name)
		}
	}
	return nil
}

// findSecrets also catches a misspelt pattern, which would guard nothing.
func (p *Project) findSecrets() error {
	unknown := func(pattern string) string {
		var names []string
		for name := range p.tracked {
			names = append(names, name, filepath.Dir(name))
		}
		slices.Sort(names)
		return suggest.Unknown("path", pattern, slices.Compact(names))
	}
	for _, pattern := range p.hidden {
		found := p.expand(pattern)
		if len(found) == 0 {
			return task.Misusef("hidden: %s", unknown(pattern))
		}
		for _, name := range found {
			p.secrets = append(p.secrets, p.path(name))
		}
	}
	for _, pattern := range p.protect {
		if len(p.expand(pattern)) == 0 {
			p.warn("protect: %s", unknown(pattern))
		}
	}
	return nil
}

// hasSecretCases reports whether hidden paths are for other cases than dev.
// Otherwise the evaluator needs them every time.
func (p *Project) hasSecretCases() bool { return len(p.Cases[task.Val])+len(p.Cases[task.Heldout]) > 0 }
