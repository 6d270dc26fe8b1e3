package harness

import (
	"os"
	"path/filepath"
	"regexp"

	"etude/internal/agent"
	"etude/internal/sandbox"
)

// pythonHome captures the folder of the Python that made a virtual environment.
var pythonHome = regexp.MustCompile(`(?m)^home *= *(/.*?)\s*$`)

// ShowEnvironment makes a script of a Python virtual environment work in the
// sandbox, and returns the interpreter to start it with.
func (h *Harness) ShowEnvironment(script string) (string, error) {
	root := filepath.Dir(filepath.Dir(script))
	python := filepath.Join(root, "bin", "python")
	config, _ := os.ReadFile(filepath.Join(root, "pyvenv.cfg"))
	home := pythonHome.FindSubmatch(config)
	target, err := filepath.EvalSymlinks(python)
	if home == nil || err != nil {
		return "", agent.Lackingf("%s is not in a working virtual environment; install it with pipx, or give its bin/%s as agent.command", script, filepath.Base(script))
	}
	h.Show(root)
	// The two differ when one leads through a link, as uv's does.
	for _, bin := range []string{string(home[1]), filepath.Dir(target)} {
		if sandbox.IsSystem(bin) {
			continue
		}
		h.Show(bin)
		lib := filepath.Join(filepath.Dir(bin), "lib")
		if standard, _ := filepath.Glob(lib + "/python3*/os.py"); standard != nil {
			h.Show(lib)
		}
	}
	return python, nil
}
