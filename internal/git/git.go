// Package git keeps programs as trees, through the git program.
package git

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// A Repo is a bare repository of etude's own.
type Repo struct {
	dir string
	// saving keeps two saves of one program from fighting over its ref.
	saving *sync.Mutex
}

// Open returns the repository in dir, creating it if need be.
func Open(ctx context.Context, dir string) (Repo, error) {
	repo := Repo{dir, new(sync.Mutex)}
	_, err := repo.run(ctx, nil, "init", "--quiet", "--bare", "--template=")
	return repo, err
}

// run uses none of the user's configuration, so that no hook, filter or
// conversion of line ends changes what is stored.
func (r Repo) run(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsync=all"}, args...)...)
	cmd.Env = append(
		slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") }),
		"GIT_DIR="+r.dir, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
	)
	// Its own group, so that Ctrl-C reaches etude alone.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// Killed outright, git would leave a lock that fails every later save.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = stdin, &stderr
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}

// Save stores files and returns their tree. A ref keeps it from git's collector.
func (r Repo) Save(ctx context.Context, files Files) (string, error) {
	var stream bytes.Buffer
	fmt.Fprintf(&stream, "commit refs/programs/%s\nmark :1\ncommitter etude <> 0 +0000\ndata 0\n\n", files.Digest())
	for name, file := range files {
		fmt.Fprintf(&stream, "M %s inline %s\ndata %d\n%s\n", file.Mode, quote(name), len(file.Data), file.Data)
	}
	stream.WriteString("\nls :1 \"\"\n")
	r.saving.Lock()
	defer r.saving.Unlock()
	out, err := r.run(ctx, &stream, "fast-import", "--quiet")
	if err != nil {
		return "", err
	}
	fields := strings.Fields(string(out)) // mode, kind, hash
	if len(fields) != 3 {
		return "", fmt.Errorf("git fast-import: unexpected answer %q", out)
	}
	return fields[2], nil
}

// quote writes every byte in octal, which git reads in any name.
func quote(name string) string {
	var quoted strings.Builder
	for _, b := range []byte(name) {
		fmt.Fprintf(&quoted, `\%03o`, b)
	}
	return `"` + quoted.String() + `"`
}

// Load returns the files of a tree, byte for byte.
func (r Repo) Load(ctx context.Context, tree string) (Files, error) {
	listing, err := r.run(ctx, nil, "ls-tree", "-r", "-z", tree)
	if err != nil {
		return nil, err
	}
	var names []string
	var hashes bytes.Buffer
	files := Files{}
	for entry := range strings.SplitSeq(string(listing), "\x00") {
		if about, name, isFile := strings.Cut(entry, "\t"); isFile {
			fields := strings.Fields(about) // mode, kind, hash
			names, files[name] = append(names, name), File{Mode: Mode(fields[0])}
			fmt.Fprintln(&hashes, fields[2])
		}
	}
	contents, err := r.run(ctx, &hashes, "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		header, rest, _ := bytes.Cut(contents, []byte("\n"))
		size, err := strconv.Atoi(string(header))
		if err != nil || size >= len(rest) {
			return nil, fmt.Errorf("tree %s has lost %s", tree, name)
		}
		files[name], contents = File{files[name].Mode, rest[:size:size]}, rest[size+1:]
	}
	return files, nil
}
