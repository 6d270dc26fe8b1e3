package harness

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"etude/internal/agent"
	"etude/internal/sandbox"
	"etude/internal/task"
)

var (
	// npmPackage matches the innermost npm package of a path.
	npmPackage = regexp.MustCompile(`^.*/node_modules/(@[^/]+/)?[^/]+/`)
	// shebang captures the name or path of a script's interpreter.
	shebang = regexp.MustCompile(`^#![ \t]*(?:/usr/bin/env[ \t]+(?:-S[ \t]+)?)?(\S+)`)
)

// InWorkspace reports whether a program comes from the workspace's PATH, which
// the user's must not override.
func InWorkspace(name string) bool {
	return slices.Contains([]string{"sim", "python", "python3"}, name)
}

// Find returns the path of an executable: a name on the user's PATH, or a path
// from the configuration's folder.
func (h *Harness) Find(name string) (string, error) {
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		name = filepath.Join(h.settings.Dir, name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// FindCLI returns the real path of a vendor's CLI, and the arguments that the
// settings add to it. install is the command that installs it.
func (h *Harness) FindCLI(name, install string) (path string, args []string, err error) {
	if command := h.settings.Command; len(command) > 0 {
		name, args = command[0], command[1:]
	}
	if path, err = h.Find(name); err != nil {
		return "", nil, agent.Lackingf("cannot run %s; install it with `%s`, or give its path as agent.command", name, install)
	}
	path, err = filepath.EvalSymlinks(path)
	return path, args, err
}

// ShowExecutable makes an executable work in the sandbox, and returns the path
// to start it by. It shows the file, or its npm package, and its interpreter,
// but not the folders around them: those are often the user's home.
func (h *Harness) ShowExecutable(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	// A link's own name can matter, as in a Python environment.
	if !h.shows(path) && (!sandbox.IsSystem(path) || !sandbox.IsSystem(target)) {
		path = target
	}
	if root := npmPackage.FindString(target); root != "" {
		h.Show(filepath.Clean(root))
	} else if !sandbox.IsSystem(target) {
		h.Show(target)
	}
	name := interpreterOf(target)
	if name == "" || InWorkspace(name) {
		return path, nil
	}
	interpreter, err := h.Find(name)
	if err != nil {
		return "", task.Misusef("%s is a script for %s, which cannot be found; install that", path, name)
	}
	if !sandbox.IsSystem(interpreter) {
		h.Show(interpreter)
		h.path = append(h.path, filepath.Dir(interpreter))
	}
	return path, nil
}

func interpreterOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 256))
	if match := shebang.FindSubmatch(head); match != nil {
		return string(match[1])
	}
	return ""
}
