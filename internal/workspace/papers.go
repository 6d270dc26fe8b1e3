package workspace

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"etude/internal/git"
)

// Bounds on the papers that are taken from one attempt.
const (
	mostPapers     = 16
	mostPaperBytes = 64 << 10
)

// Proposals matches the skills that an attempt proposes.
const Proposals = "proposals/*/SKILL.md"

// Papers are the files of a workspace that are no part of its program.
type Papers struct {
	// Give is laid in the workspace, and Take has patterns for what is collected from it.
	Give git.Files
	Take []string
}

// With returns the papers with more files to give, under a folder.
func (p Papers) With(dir string, files git.Files) Papers {
	give := git.Files{}
	maps.Copy(give, p.Give)
	for name, file := range files {
		give[path.Join(dir, name)] = file
	}
	return Papers{give, p.Take}
}

func (p Papers) takes(name string) bool {
	return slices.ContainsFunc(p.Take, func(pattern string) bool { match, _ := path.Match(pattern, name); return match })
}

// Sift removes the papers from what was read of a workspace.
func (p Papers) Sift(files git.Files) git.Files {
	maps.DeleteFunc(files, func(name string, _ git.File) bool {
		_, given := p.Give[name]
		return given || p.takes(name)
	})
	return files
}

// lay writes the papers. In a workspace that is taken up again, those that the agent may have edited stay.
func (p Papers) lay(dir string, again bool) error {
	files := git.Files{}
	for name, file := range p.Give {
		if !linked(dir, name) && (!again || !p.takes(name)) {
			files[name] = file
		}
	}
	if len(files) == 0 {
		return nil
	}
	return files.WriteFolder(dir)
}

// linked reports whether a path leads through a link, as .claude/skills does in
// some repositories. A file written there would turn up in the program.
func linked(dir, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if _, err := os.Readlink(filepath.Join(dir, name)); err == nil {
			return true
		}
	}
	return false
}

// Collect reads what Take matches. A paper that is too long is cut, and one that is no plain file left out.
func (p Papers) Collect(dir string) map[string][]byte {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	taken := map[string][]byte{}
	for _, pattern := range p.Take {
		names, _ := fs.Glob(foldersOnly{root}, pattern)
		for _, name := range names[:min(len(names), mostPapers)] {
			one := git.Files{}
			if git.ReadNamed(dir, []string{name}, one) == nil && one[name].Mode != git.Link {
				taken[name] = one[name].Data[:min(len(one[name].Data), mostPaperBytes)]
			}
		}
	}
	return taken
}

// foldersOnly keeps a glob from waiting on a pipe that stands where it expects a folder.
type foldersOnly struct{ root *os.Root }

func (f foldersOnly) Stat(name string) (fs.FileInfo, error) { return f.root.Lstat(name) }

func (f foldersOnly) Open(name string) (fs.File, error) {
	return f.root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
}
