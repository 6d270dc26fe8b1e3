package library

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"etude/internal/git"
	"etude/internal/task"
)

// A Find is a skill from outside a library, or the reason why something is none.
type Find struct {
	Skill   Skill
	From    string
	Skipped string
}

// Gather reads skills from a skill's folder, a file of notes, or a folder of either.
func Gather(path string) ([]Find, error) {
	path, info, err := locate(path)
	switch {
	case err != nil:
		return nil, err
	case !info.IsDir() && !isMarkdown(path):
		return nil, task.Misusef("%s is not Markdown; name a skill's folder, a library, or a .md file of notes", path)
	case !info.IsDir():
		return gatherNotes(path), nil
	case exists(path, SkillFile):
		return []Find{gatherSkill(path)}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, &task.Misuse{Err: err}
	}
	var finds []Find
	for _, entry := range entries {
		switch inner := filepath.Join(path, entry.Name()); {
		case entry.Name()[0] == '.' || strings.HasPrefix(entry.Name(), "README"):
		case entry.Type() == os.ModeSymlink:
			finds = append(finds, Find{From: inner, Skipped: "it is a link; name it by itself to import what it leads to"})
		case entry.Name() == adapterFile:
			finds = append(finds, Find{From: inner, Skipped: "an adapter is no skill; copy it if you want it"})
		case entry.IsDir() && exists(inner, SkillFile):
			finds = append(finds, gatherSkill(inner))
		case entry.IsDir() && exists(inner, retiredFile):
			finds = append(finds, Find{From: inner, Skipped: "it is retired"})
		case entry.IsDir():
			finds = append(finds, Find{From: inner, Skipped: "it has no " + SkillFile})
		case isMarkdown(inner) && !exists(path, recordFile):
			finds = append(finds, gatherNotes(inner)...)
		}
	}
	if len(finds) == 0 {
		return nil, task.Misusef("%s holds no NAME/%s and no .md file of notes; name another folder", path, SkillFile)
	}
	return finds, nil
}

// locate takes a SKILL.md for its folder.
func locate(path string) (string, os.FileInfo, error) {
	info, err := os.Stat(path)
	if err == nil && filepath.Base(path) == SkillFile {
		path = filepath.Dir(path)
		info, err = os.Stat(path)
	}
	if err != nil {
		return "", nil, task.Misusef("there is no file or folder %s", path)
	}
	return filepath.Clean(path), info, nil
}

func isMarkdown(path string) bool { return strings.EqualFold(filepath.Ext(path), ".md") }

// readNamed reads a file that the user has named, and so follows a link.
func readNamed(path string) ([]byte, error) {
	path, err := filepath.EvalSymlinks(path)
	files := git.Files{}
	if err == nil {
		err = git.ReadNamed(filepath.Dir(path), []string{filepath.Base(path)}, files)
	}
	return files[filepath.Base(path)].Data, err
}

func gatherSkill(dir string) Find {
	files, err := readSkillFolder(dir)
	if err != nil {
		return Find{From: dir, Skipped: err.Error()}
	} else if files[SkillFile].Mode == git.Link {
		return Find{From: dir, Skipped: "its " + SkillFile + " is a link; put a copy in its place"}
	}
	s, err := ParseSkill("", files[SkillFile].Data)
	if err != nil {
		return Find{From: dir, Skipped: err.Error()}
	}
	s.Files = besides(files)
	return adopted(s, dir)
}

// adopted makes a skill Unverified: what was proved elsewhere has not been proved here.
func adopted(s Skill, from string) Find {
	if s.Status == Retired {
		return Find{From: from, Skipped: "it is retired"}
	} else if s.Status != Unverified {
		s.Evidence, s.Status = append(s.Evidence, "imported from a library in which it was "+string(s.Status)), Unverified
	}
	return Find{Skill: s, From: from}
}

// Import adds a skill under a free name, unless one says the same already, even
// a retired one. That one then gains its sources. It returns the skill as it stands.
func (l *Library) Import(s Skill) (after *Library, standing Skill, duplicate bool) {
	s = s.tidy()
	m := meaningOf(s)
	for _, e := range l.value().entries {
		says := e.Description == s.Description && e.Body == s.Body || m.repeats(e.meaning())
		if !says || len(s.Files) > 0 && len(s.Files.Changes(e.Files)) > 0 {
			continue
		}
		standing = e.skill()
		if standing.Sources = sortedSet(append(standing.Sources, s.Sources...)); len(standing.Sources) > len(e.Sources) {
			l = l.With(standing)
		}
		return l, standing, true
	}
	s.Name = l.FreeName(s.Name)
	return l.With(s), s, false
}

// Drafts returns the active skills among a library's files, unparsed.
func Drafts(files git.Files) (drafts []Draft) {
	for name := range files {
		if folder, rest, _ := strings.Cut(name, "/"); rest == SkillFile && folder[0] != '.' && files[name].Mode != git.Link {
			drafts = append(drafts, Draft{folder, files[name].Data})
		}
	}
	slices.SortFunc(drafts, func(a, b Draft) int { return strings.Compare(a.Name, b.Name) })
	return drafts
}

// ReadDraft reads the SKILL.md of a folder, or any file as one. It is false for
// a folder that has none. A file that is named otherwise may give any name.
func ReadDraft(path string) (d Draft, is bool, err error) {
	path, info, err := locate(path)
	if err != nil || info.IsDir() && !exists(path, SkillFile) {
		return d, false, err
	}
	if info.IsDir() {
		whole, _ := filepath.Abs(path)
		d.Name, path = filepath.Base(whole), filepath.Join(path, SkillFile)
		if own, err := os.Lstat(path); err == nil && own.Mode().Type() == os.ModeSymlink {
			return d, false, task.Misusef("%s is a link, which etude does not follow; put a copy in its place", path)
		}
	}
	if d.Data, err = readNamed(path); err != nil {
		return d, false, &task.Misuse{Err: err}
	}
	return d, true, nil
}
