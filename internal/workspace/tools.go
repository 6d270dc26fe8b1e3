package workspace

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"

	"etude/internal/git"
	"etude/internal/sandbox"
)

// client is sim. It is not etude's binary, which holds the hosts' source.
//
//go:embed sim.py
var client []byte

// installTools writes sim and python, and the Spec that shows them.
func (w *Workspace) installTools() error {
	o := w.options
	home := sandbox.Mount{Source: o.Dir, Target: "/workspace", Writable: true}
	tools := sandbox.Mount{Source: w.tools, Target: "/etude/tools"}
	bin := filepath.Join(o.Sandbox.Path(tools), "bin")
	w.spec = sandbox.Spec{
		Dir:    o.Sandbox.Path(home),
		Env:    []string{"PATH=" + bin + ":/usr/local/bin:/usr/bin:/bin", "LANG=C.UTF-8"},
		Mounts: []sandbox.Mount{home, tools},
		Hide:   append([]string{}, o.Hide...),
	}
	packages, exe := o.Python.Show(o.Sandbox, &w.spec), quote(o.Python.Python.Exe)

	script := func(format string, args ...any) git.File {
		return git.File{Mode: git.Executable, Data: fmt.Appendf([]byte("#!/bin/sh\n"), format+" \"$@\"\n", args...)}
	}
	python := script("PYTHONPATH=%s${PYTHONPATH:+:$PYTHONPATH} exec %s -s", quote(packages), exe)
	return git.Files{
		"sim.py":      {Mode: git.Regular, Data: client},
		"bin/sim":     script("exec %s -I -S %s", exe, quote(filepath.Join(o.Sandbox.Path(tools), "sim.py"))),
		"bin/python":  python,
		"bin/python3": python,
	}.WriteFolder(w.tools)
}

// Bin is the folder of this machine that holds sim and python.
func (w *Workspace) Bin() string { return filepath.Join(w.tools, "bin") }

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
