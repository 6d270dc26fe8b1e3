package git

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFiles(t rapid.TB, got, want Files) {
	t.Helper()
	if !maps.EqualFunc(got, want, func(a, b File) bool { return a.Mode == b.Mode && bytes.Equal(a.Data, b.Data) }) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func keepAll(string) bool { return false }

func throughFolder(t rapid.TB, dir string, files Files) {
	t.Helper()
	must(t, files.WriteFolder(dir))
	read, err := ReadFolder(dir, keepAll)
	must(t, err)
	wantFiles(t, read, files)
}

func openRepo(t *testing.T) Repo {
	repo, err := Open(t.Context(), filepath.Join(t.TempDir(), "prográms of mine.git"))
	must(t, err)
	return repo
}

var odd = Files{
	"program.py": {Regular, []byte("\uFEFFcrlf\r\n\x00\xff")}, "empty": {Regular, nil},
	"bin/run me": {Executable, []byte("data 3\ncommit x\n")}, ".gitattributes": {Regular, []byte("* text eol=lf")},
	"outside": {Link, []byte("/nowhere/at all")}, "up": {Link, []byte("..")}, "bin/near": {Link, []byte("../empty")},
	"\"quoted\"\\": {Regular, []byte("1")}, "new\nline\t": {Regular, []byte("2")}, "-n": {Regular, []byte("3")},
	"café/日本語": {Regular, []byte("4")}, "latin\xe9/\xff": {Regular, []byte("5")},
}

func TestOddFilesSurviveGitAndFolders(t *testing.T) {
	// The user's settings must not reach the repository.
	t.Setenv("GIT_OBJECT_DIRECTORY", "/nowhere")
	defer syscall.Umask(syscall.Umask(0o077))
	repo := openRepo(t)
	for _, files := range []Files{odd, {}} {
		tree, err := repo.Save(t.Context(), files)
		must(t, err)
		loaded, err := repo.Load(t.Context(), tree)
		must(t, err)
		wantFiles(t, loaded, files)
	}
	dir := t.TempDir()
	throughFolder(t, dir, odd)
	for name, want := range map[string]os.FileMode{".": 0o755, "café": 0o755, "empty": 0o644, "bin/run me": 0o755} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestAnyFilesSurviveAFolder(t *testing.T) {
	name := rapid.Map(rapid.SliceOfN(rapid.ByteRange(1, 255), 0, 6), func(b []byte) string { return strings.ReplaceAll(string(b), "/", "") })
	base := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		files := Files{}
		for range rapid.IntRange(0, 5).Draw(t, "count") {
			path := "f" + name.Draw(t, "file")
			if rapid.Bool().Draw(t, "nested") {
				path = "d" + name.Draw(t, "folder") + "/" + path
			}
			files[path] = File{rapid.SampledFrom([]Mode{Regular, Executable, Link}).Draw(t, "mode"), []byte("x" + name.Draw(t, "data"))}
		}
		dir, err := os.MkdirTemp(base, "")
		must(t, err)
		throughFolder(t, dir, files)
	})
}

func TestOneProgramSavedAtOnceIsOneTree(t *testing.T) {
	repo := openRepo(t)
	for round := range 4 {
		files, trees := Files{"a": {Regular, []byte{byte(round)}}}, make([]string, 8)
		var group errgroup.Group
		for i := range trees {
			group.Go(func() (err error) { trees[i], err = repo.Save(t.Context(), files); return err })
		}
		must(t, group.Wait())
		if strings.Join(trees, "") != strings.Repeat(trees[0], len(trees)) {
			t.Fatal(trees)
		}
	}
}

func TestReadFolderPassesOverPipesAndWhatIsSkipped(t *testing.T) {
	dir := t.TempDir()
	must(t, Files{"kept": {Regular, nil}, "cache/deep/file": {Regular, nil}}.WriteFolder(dir))
	must(t, syscall.Mkfifo(dir+"/pipe", 0o644))
	files, err := ReadFolder(dir, func(name string) bool { return name == "cache" })
	must(t, err)
	wantFiles(t, files, Files{"kept": {Regular, nil}})
}

func TestReadFolderLimits(t *testing.T) {
	many, large := t.TempDir(), t.TempDir()
	for i := range MaxFiles {
		must(t, os.WriteFile(fmt.Sprint(many, "/", i), nil, 0o644))
	}
	for _, name := range []string{"/a", "/b"} {
		must(t, errors.Join(os.WriteFile(large+name, nil, 0o644), os.Truncate(large+name, MaxBytes/2)))
	}
	for _, dir := range []string{many, large} {
		_, err := ReadFolder(dir, keepAll)
		must(t, err)
		must(t, os.WriteFile(dir+"/more", []byte{0}, 0o644))
		if _, err := ReadFolder(dir, keepAll); !errors.Is(err, ErrTooLarge) {
			t.Errorf("one over the limit: %v", err)
		}
	}
}

func TestWriteFolderStaysInside(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	must(t, errors.Join(os.Symlink(outside, dir+"/folder"), os.Symlink(outside+"/file", dir+"/file")))
	for _, name := range []string{"folder/file", "file", "../" + filepath.Base(outside) + "/file"} {
		err := Files{name: {Regular, nil}}.WriteFolder(dir)
		if entries, _ := os.ReadDir(outside); err == nil || len(entries) > 0 {
			t.Errorf("%s: %v, and left %v", name, err, entries)
		}
	}
}

func TestDigestTellsNamesModesAndContentsApart(t *testing.T) {
	digests := map[string]bool{}
	for _, files := range []Files{{}, {"a": {Regular, nil}}, {"b": {Regular, nil}}, {"a": {Executable, nil}}, {"a": {Regular, []byte{0}}}, odd, maps.Clone(odd)} {
		digests[files.Digest()] = true
	}
	if len(digests) != 6 {
		t.Errorf("%d digests of 6 trees", len(digests))
	}
}
