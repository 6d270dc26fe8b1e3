package git

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"syscall"
)

// Bounds on a program that is held in memory.
const (
	MaxFiles = 2000
	MaxBytes = 64 << 20
)

// ErrTooLarge is the answer to a folder beyond the bounds.
var ErrTooLarge = fmt.Errorf("a program may have at most %d files and %d MB", MaxFiles, MaxBytes>>20)

// A Mode is git's word for the kind of a file.
type Mode string

// The kinds of file in a tree.
const (
	Regular    Mode = "100644"
	Executable Mode = "100755"
	Link       Mode = "120000"
	// Submodule appears only in a Difference, and Deleted also in files to Derive.
	Submodule Mode = "160000"
	Deleted   Mode = "000000"
)

// A File is a file's content, or a link's target.
type File struct {
	Mode Mode
	Data []byte
}

// Files is a small tree in memory, by path.
type Files map[string]File

// ReadFolder reads a folder that someone else may be writing. It follows no
// link, and passes over pipes and devices as git does.
func ReadFolder(dir string, skip func(path string) bool) (Files, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	r := reader{root: root, skip: skip, files: Files{}, room: MaxBytes}
	return r.files, r.folder(".")
}

// A reader walks by itself, since io/fs refuses names that are not UTF-8.
type reader struct {
	root    *os.Root
	skip    func(path string) bool
	files   Files
	room    int64
	entries int
}

func (r *reader) folder(dir string) error {
	// Only as a folder, in case it has just been swapped for a pipe.
	folder, err := r.root.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	entries, err := folder.ReadDir(0)
	err = errors.Join(err, folder.Close())
	for _, entry := range entries {
		if name := path.Join(dir, entry.Name()); err == nil && !r.skip(name) {
			err = r.entry(name, entry.Type())
		}
	}
	return err
}

func (r *reader) entry(name string, kind fs.FileMode) (err error) {
	switch r.entries++; {
	case r.entries > MaxFiles:
		return ErrTooLarge
	case kind.IsDir():
		return r.folder(name)
	case kind == fs.ModeSymlink:
		var target string
		target, err = r.root.Readlink(name)
		r.files[name] = File{Link, []byte(target)}
	case kind.IsRegular():
		r.files[name], err = readFile(r.root, name, r.room)
		r.room -= int64(len(r.files[name].Data))
	}
	return err
}

func readFile(root *os.Root, name string, room int64) (File, error) {
	// Without waiting, in case the file has just been swapped for a pipe.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return File{}, err
	case !info.Mode().IsRegular():
		return File{}, fmt.Errorf("%s changed while it was read", name)
	case info.Size() > room:
		return File{}, ErrTooLarge
	}
	data, err := io.ReadAll(io.LimitReader(file, room))
	if info.Mode()&0o100 != 0 {
		return File{Executable, data}, err
	}
	return File{Regular, data}, err
}

// WriteFolder puts the files in an empty folder. Everyone may read them,
// whatever the umask, because root's programs run as nobody.
func (files Files) WriteFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = root.Chmod(".", 0o755)
	for name, file := range files {
		err = errors.Join(err, writeFile(root, name, file))
	}
	return err
}

func writeFile(root *os.Root, name string, file File) error {
	err := root.MkdirAll(path.Dir(name), 0o755)
	for dir := path.Dir(name); err == nil && dir != "."; dir = path.Dir(dir) {
		err = root.Chmod(dir, 0o755)
	}
	if err != nil {
		return err
	}
	if file.Mode == Link {
		return root.Symlink(string(file.Data), name)
	}
	mode := fs.FileMode(0o644)
	if file.Mode == Executable {
		mode = 0o755
	}
	return errors.Join(root.WriteFile(name, file.Data, mode), root.Chmod(name, mode))
}

// Digest tells trees apart without a repository.
func (files Files) Digest() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(sum, "%q %s %x\n", name, files[name].Mode, sha256.Sum256(files[name].Data))
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:10])
}
