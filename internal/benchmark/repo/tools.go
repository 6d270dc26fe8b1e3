package repo

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"etude/internal/sandbox"
	"etude/internal/setup"
	"etude/internal/task"
)

// passed are the user's variables that say where their tools are.
var passed = []string{"LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME", "CUDA_VISIBLE_DEVICES", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"}

var venvHome = regexp.MustCompile(`(?m)^home\s*=\s*(.+?)\s*$`)

// tools is what a sandbox needs of the user's machine to run their commands.
type tools struct {
	mounts []sandbox.Mount
	// env holds all but PATH, to which sim's folder is added.
	env []string
	// python runs sim's client.
	python string
}

func findTools(ctx context.Context, p *Project) (t tools, err error) {
	python, err := setup.AnyPython(ctx)
	if err != nil {
		return t, err
	}
	if t.python = python.Exe; p.Shared {
		t.env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "PATH=") })
		return t, nil
	}
	for _, name := range slices.Concat(passed, p.Env) {
		if value, set := os.LookupEnv(name); set {
			t.env = append(t.env, name+"="+value)
		} else if slices.Contains(p.Env, name) {
			return t, task.Misusef("grant.env: %s is not set; export it, or remove it from the list", name)
		}
	}
	for _, path := range slices.Concat(p.Read, p.Devices) {
		if !exists(path) {
			return t, task.Misusef("grant: there is no %s", path)
		}
	}
	shown := slices.Concat(p.Read, []string{python.Exe, python.Lib})
	// A script may call Python, and must get the one that the user's shell would.
	programs := []string{"python3", "python"}
	for _, words := range p.Evaluate.steps() {
		programs = append(programs, words[:min(1, len(words))]...)
		shown = append(shown, slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !filepath.IsAbs(word) || !isFile(word) })...)
	}
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil && filepath.IsAbs(path) {
			shown = append(shown, installation(path)...)
		}
	}
	for _, name := range p.outside {
		for _, dir := range []string{p.path(name), filepath.Dir(p.path(name))} {
			shown = append(shown, interpreter(dir)...)
		}
	}
	slices.Sort(shown)
	for _, path := range shown {
		covered := slices.ContainsFunc(t.mounts, func(m sandbox.Mount) bool { return sandbox.Contains(m.Target, path) })
		if !covered && exists(path) && !sandbox.IsSystem(path) && !sandbox.Contains(p.Dir, path) {
			t.mounts = append(t.mounts, sandbox.Mount{Source: path, Target: path})
		}
	}
	return t, nil
}

// installation returns the folders that a program needs: the prefix above its
// bin, unless that prefix holds the user's other things too.
func installation(program string) (paths []string) {
	target, _ := filepath.EvalSymlinks(program)
	home, _ := os.UserHomeDir()
	for _, path := range slices.Compact([]string{program, target}) {
		bin := filepath.Dir(path)
		prefix := filepath.Dir(bin)
		// The files of a version manager's shims lie beside them.
		own := filepath.Base(bin) == "shims" || filepath.Base(bin) == "bin" && exists(filepath.Join(prefix, "lib"))
		if own && !sandbox.Contains(prefix, filepath.Join(home, ".local")) {
			paths = append(append(paths, prefix), interpreter(prefix)...)
		} else {
			paths = append(paths, path)
		}
	}
	return paths
}

// interpreter returns the installation behind a virtual environment, if dir is one.
func interpreter(dir string) (paths []string) {
	config, _ := os.ReadFile(filepath.Join(dir, "pyvenv.cfg"))
	home := venvHome.FindSubmatch(config)
	if home == nil || sandbox.Contains(dir, string(home[1])) {
		return nil
	}
	for _, link := range []string{"python", "python3"} {
		if target, err := os.Readlink(filepath.Join(dir, "bin", link)); err == nil && filepath.IsAbs(target) {
			paths = append(paths, installation(target)...)
		}
	}
	return append(paths, filepath.Join(filepath.Dir(string(home[1])), "lib"))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// gpus returns the values of CUDA_VISIBLE_DEVICES for the listed GPUs, and the
// drivers' device files. A number counts within the user's own list, as CUDA's do.
func (p *Project) gpus() (visible, devices []string, err error) {
	if len(p.GPUs) == 0 {
		return nil, nil, nil
	}
	own, limited := os.LookupEnv("CUDA_VISIBLE_DEVICES")
	allowed := strings.FieldsFunc(own, func(r rune) bool { return r == ',' || r == ' ' })
	for _, gpu := range p.GPUs {
		if index, err := strconv.Atoi(gpu); limited && err == nil && 0 <= index && index < len(allowed) {
			gpu = allowed[index]
		} else if limited && (err == nil || !slices.Contains(allowed, gpu)) {
			return nil, nil, task.Misusef("gpus: CUDA_VISIBLE_DEVICES=%s leaves no GPU %s; they count from 0 within that list", own, gpu)
		}
		if slices.Contains(visible, gpu) {
			return nil, nil, task.Misusef("gpus: %s is listed twice", gpu)
		}
		visible = append(visible, gpu)
	}
	for _, pattern := range []string{"/dev/nvidia*", "/dev/kfd", "/dev/dri", "/dev/dxg"} {
		found, _ := filepath.Glob(pattern)
		devices = append(devices, found...)
	}
	return visible, devices, nil
}
