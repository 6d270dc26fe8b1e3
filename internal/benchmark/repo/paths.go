package repo

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"etude/internal/git"
	"etude/internal/task"
)

// maxPatchBytes is what a run keeps of one change's text.
const maxPatchBytes = 1 << 20

// gitsOwn matches what git would refuse to check out on some system, and what
// would make it check out other bytes than were scored.
var gitsOwn = regexp.MustCompile(`(?i)(^|[/\\])(\.git|git~1)[. ]*($|[/\\:])|(^|/)\.git(modules|attributes)$`)

// patterns are files, folders and globs, from the repository's top.
type patterns []string

func newPatterns(key, top string, given []string) (patterns, error) {
	var cleaned patterns
	for _, pattern := range given {
		inside := path.Clean(pattern)
		if filepath.IsAbs(inside) {
			inside, _ = filepath.Rel(top, inside)
		}
		if pattern == "" || !filepath.IsLocal(inside) {
			return nil, task.Misusef("%s: %q is not inside the repository; write paths from its top", key, pattern)
		}
		cleaned = append(cleaned, inside)
	}
	return cleaned, nil
}

// outermost returns the shortest part of a path that a pattern matches, or "".
func (p patterns) outermost(name string) string {
	for end := range len(name) + 1 {
		if end < len(name) && name[end] != '/' {
			continue
		}
		for _, pattern := range p {
			if pattern == "." || pattern == name[:end] || doublestar.MatchUnvalidated(pattern, name[:end]) {
				return name[:end]
			}
		}
	}
	return ""
}

func (p patterns) match(name string) bool { return len(p) > 0 && p.outermost(name) != "" }

// within reports whether name is dir or lies under it.
func within(dir, name string) bool { return name == dir || strings.HasPrefix(name, dir+"/") }

// refusal says why a path may not change, or is "".
func (p *Project) refusal(name string) string {
	overlaps := func(outside string) bool { return within(outside, name) || within(name, outside) }
	switch {
	case p.hidden.match(name):
		return "a hidden path" // whose name an agent must not learn
	case gitsOwn.MatchString(name):
		return name + ", which is git's own"
	case slices.Contains(p.evaluator, name):
		return name + ", which is the evaluator"
	case p.protect.match(name):
		return name + ", which is protected"
	case !p.edit.match(name):
		return name + ", which is outside the paths to edit"
	case slices.ContainsFunc(p.outside, overlaps):
		return name + ", which is ignored, a submodule or kept by a filter such as LFS"
	}
	return ""
}

// Change implements task.Repository.
func (b *Benchmark) Change(ctx context.Context, from task.Head, tree string) (task.Change, error) {
	change := task.Change{Paths: []string{}}
	if tree == from.Tree {
		return change, nil
	}
	differences, patch, err := b.repo.Diff(ctx, from.Tree, tree)
	if err != nil {
		return change, err
	}
	if change.Patch = strings.ToValidUTF8(string(patch[:min(len(patch), maxPatchBytes)]), "\uFFFD"); len(patch) > maxPatchBytes {
		change.Patch += fmt.Sprintf("\n… cut at %d MB\n", maxPatchBytes>>20)
	}
	var added []string
	for _, d := range differences {
		change.Paths = append(change.Paths, d.Path)
		if b.tracked[d.Path] == "" {
			added = append(added, d.Path)
		}
	}
	filtered, err := b.checkout.Filtered(ctx, added)
	if err != nil {
		return change, err
	}
	for _, d := range differences {
		why := b.refusal(d.Path)
		if why == "" && slices.Contains(filtered, d.Path) {
			why = d.Path + ", which a filter such as LFS would keep"
		}
		if why == "" && d.Mode == git.Link {
			target, err := b.repo.Blob(ctx, d.Blob)
			if err != nil {
				return change, err
			}
			why = b.linkRefusal(d.Path, string(target))
		}
		if why != "" && change.Forbidden == "" {
			change.Forbidden = "it changes " + why
		}
	}
	return change, nil
}

// linkRefusal keeps a score from resting on what the commit does not hold.
func (p *Project) linkRefusal(name, target string) string {
	leads := path.Join(path.Dir(name), target)
	// After a name, ".." goes wherever that name leads, which may be another link.
	winding := strings.Contains("/"+strings.TrimLeft(target, "./")+"/", "/../")
	if path.IsAbs(target) || winding || !filepath.IsLocal(leads) || gitsOwn.MatchString(leads) || p.hidden.match(leads) {
		return name + " into a link that leaves the visible repository"
	}
	return ""
}
