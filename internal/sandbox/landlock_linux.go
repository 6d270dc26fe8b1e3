package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock"
	llsys "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"etude/internal/task"
	"etude/internal/temp"
)

// Versions of Landlock: the first that can forbid truncating a file, and signals.
const (
	leastABI  = 3
	scopedABI = 6
)

// What bubblewrap makes anew for each command, and Landlock can only share.
var (
	sharedFiles   = []string{"/etc/passwd", "/etc/group", "/etc/hosts", "/etc/localtime", "/proc/cpuinfo", "/proc/meminfo"}
	sharedDevices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}
)

// landlock needs no namespace. Landlock guards the contents of files, seccomp
// refuses what has no place in a sandbox, and the keeper's gate decides the rest.
type landlock struct{ scoped bool }

func openLandlock(ctx context.Context) (Sandbox, error) {
	const cure = "it needs Linux 6.2 or later, with landlock in /sys/kernel/security/lsm"
	abi, _ := llsys.LandlockGetABIVersion()
	if abi < leastABI {
		return nil, task.HostFailuref("landlock cannot start; %s", cure)
	}
	return tried(ctx, landlock{scoped: abi >= scopedABI}, cure)
}

func (landlock) Name() string        { return Landlock }
func (landlock) Sealed() bool        { return true }
func (landlock) Mounts() bool        { return false }
func (landlock) Path(m Mount) string { return m.Source }

func (l landlock) Start(ctx context.Context, spec Spec) (*Process, error) {
	if spec.Shared {
		return nil, task.Misusef("commands that share your machine need the sandbox %s", Bubblewrap)
	}
	f, err := l.fence(spec)
	if err != nil {
		return nil, task.HostFailuref("the sandbox did not start: %w", err)
	}
	// Git fails on a configuration that it can see but not read.
	spec.Env = append(slices.Clone(spec.Env), "TMPDIR="+f.Scratch, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1")
	for i, entry := range spec.Env {
		if entry == "HOME=/tmp" {
			spec.Env[i] = "HOME=" + f.Scratch
		}
	}
	return start(ctx, spec, plan{Sealed: true, Fence: f}, func(keeper []string, cmd *exec.Cmd) error {
		rules, err := ruleset(spec, f)
		if err != nil {
			return err
		}
		cmd.Path, cmd.Args, cmd.Dir, cmd.ExtraFiles = keeper[0], keeper, spec.Dir, append(cmd.ExtraFiles, rules)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		return nil
	})
}

func (l landlock) fence(spec Spec) (*fence, error) {
	f := &fence{Hidden: existing(spec.Hide), Scoped: l.scoped}
	for _, m := range spec.Mounts {
		source, err := filepath.EvalSymlinks(m.Source)
		if err != nil {
			return nil, err
		}
		if f.Shown = append(f.Shown, source); m.Writable {
			f.Writable = append(f.Writable, source)
		}
	}
	scratch, err := temp.Mkdir("tmp")
	if err == nil {
		f.Scratch, err = filepath.EvalSymlinks(scratch)
	}
	f.Writable = append(f.Writable, f.Scratch)
	return f, err
}

func ruleset(spec Spec, f *fence) (*os.File, error) {
	readable := slices.Concat(f.Shown, existing(system), existing(sharedFiles))
	if len(spec.Devices) > 0 {
		readable = append(readable, "/sys")
	}
	if spec.Limits == (Limits{}) { // a program could read its case from etude's arguments
		readable = append(readable, "/proc")
	}
	rules := []ll.Rule{ll.RWFiles(slices.Concat(sharedDevices, spec.Devices)...).IgnoreIfMissing()}
	for writable, paths := range map[bool][]string{false: readable, true: f.Writable} {
		for _, path := range paths {
			granted, err := grant(path, writable, f.Hidden)
			if err != nil {
				return nil, err
			}
			rules = append(rules, granted...)
		}
	}
	handled := ll.Config{HandledAccessFS: llsys.AccessFSTruncate<<1 - 1} // every right of leastABI
	if f.Scoped {
		handled.Scoped = llsys.ScopeSignal
	}
	fd, _, err := handled.NewRulesetFD(rules...)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "ruleset"), nil
}

// grant returns the rules for a path less what is hidden in it. A rule holds for
// all that lies under it, so a folder that holds something hidden is granted
// entry by entry, and can itself only be listed.
func grant(path string, writable bool, hidden []string) ([]ll.Rule, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || slices.Contains(hidden, path):
		return nil, nil
	case err != nil || info.Mode()&fs.ModeSymlink != 0: // a link leads to a rule, or to none
		return nil, err
	case !info.IsDir() && writable:
		return []ll.Rule{ll.RWFiles(path).IgnoreIfMissing()}, nil
	case !info.IsDir():
		return []ll.Rule{ll.ROFiles(path).IgnoreIfMissing()}, nil
	}
	inside := slices.DeleteFunc(slices.Clone(hidden), func(each string) bool { return !Contains(path, each) })
	if len(inside) == 0 && writable {
		return []ll.Rule{ll.RWDirs(path).WithRefer().IgnoreIfMissing()}, nil
	} else if len(inside) == 0 {
		return []ll.Rule{ll.RODirs(path).IgnoreIfMissing()}, nil
	}
	rules := []ll.Rule{ll.PathAccess(llsys.AccessFSReadDir, path)}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		granted, failed := grant(filepath.Join(path, entry.Name()), writable, inside)
		rules, err = append(rules, granted...), errors.Join(err, failed)
	}
	return rules, err
}
