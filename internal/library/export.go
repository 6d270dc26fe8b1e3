package library

import (
	"errors"
	"maps"
	"os"
	"path/filepath"

	"etude/internal/git"
	"etude/internal/task"
)

// Export writes the active skills into a plain folder, and returns those that
// were not there already. If a skill's folder is there and differs, it writes
// nothing, unless told to replace it.
func (l *Library) Export(dir string, replace bool) (written []string, err error) {
	wanted := map[string]git.Files{}
	for _, e := range l.active() {
		files := git.Files{SkillFile: regular(e.Bytes())}
		maps.Copy(files, e.Files)
		if folder := filepath.Join(dir, e.Name); exists(folder) {
			if has, err := readSkillFolder(folder); err == nil && len(has.Changes(files)) == 0 {
				continue
			} else if !exists(folder, SkillFile) {
				return nil, task.Misusef("%s is there already, and is no skill; move it away", folder)
			} else if !replace {
				return nil, task.Misusef("%s is there already, and differs; move it away, or replace it with --force", folder)
			}
		}
		written, wanted[e.Name] = append(written, e.Name), files
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, task.Misusef("%s cannot be a folder (%w); name another", dir, errors.Unwrap(err))
	}
	for _, name := range written {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
		if err := wanted[name].WriteFolder(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	return written, nil
}

// Stale returns the retired skills that agents would still load from a folder.
func (l *Library) Stale(dir string) (names []string) {
	for _, e := range l.value().entries {
		if e.Status == Retired && exists(dir, e.Name, SkillFile) {
			names = append(names, e.Name)
		}
	}
	return names
}
