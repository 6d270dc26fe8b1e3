package own

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"etude/internal/episode/wire"
	"etude/internal/host"
	"etude/internal/setup"
	"etude/internal/task"
)

const (
	// patience allows for a simulator that takes minutes to start.
	patience = 15 * time.Minute
	grace    = 5 * time.Second
)

// An Interpreter is the keys that choose a host's Python: the user's own, or one
// that etude builds in its cache.
type Interpreter struct {
	Python   string   `json:"python,omitempty"`
	Packages []string `json:"packages,omitempty"`
}

// Locate makes Python absolute, unless it is a name to find on PATH.
func (i *Interpreter) Locate(path func(string) string) {
	if strings.Contains(i.Python, "/") {
		i.Python = path(i.Python)
	}
}

// Verify says which of its keys in a section, if any, is amiss.
func (i Interpreter) Verify(section string) (key string, err error) {
	for _, name := range i.Packages {
		if err := setup.CheckRequirementForm(name); err != nil {
			return section + ".packages", err
		}
	}
	if i.Python == "" {
		return "", nil
	} else if len(i.Packages) > 0 {
		return section + ".packages", fmt.Errorf("etude installs nothing in your own Python; install them there, or remove %s.python", section)
	} else if _, err := exec.LookPath(i.Python); err != nil {
		return section + ".python", fmt.Errorf("there is no program %s; name one such as .venv/bin/python", i.Python)
	}
	return "", nil
}

// Launch returns how to run that Python with etude's code in reach, and the versions of its Packages.
func (i Interpreter) Launch(ctx context.Context, section string, options any, say func(string)) (host.Launch, map[string]string, error) {
	python, err := setup.FindPython(ctx)
	if err != nil {
		return host.Launch{}, nil, err
	}
	if i.Python != "" {
		launch, err := outside(ctx, python, options, say)
		launch.Argv = []string{i.Python}
		launch.Advice = "a host's Python must be 3.10 or later, with numpy and msgpack; " + launch.Advice
		return launch, nil, err
	}
	env, versions, err := python.Equip(ctx, i.Packages, say)
	if task.IsMisuse(err) && len(i.Packages) > 0 {
		err = task.Misusef("%s.packages: %v", section, err)
	}
	launch := greeting(options)
	launch.Argv, launch.Env, launch.Dir = []string{python.Exe, "-S"}, env.HostEnv(), env.Code
	return launch, versions, err
}

// outside is for a host that brings its own packages. It keeps the user's variables, as ROS needs.
func outside(ctx context.Context, python setup.Python, options any, say func(string)) (host.Launch, error) {
	env, err := python.Install(ctx, setup.Program, say)
	launch := greeting(options)
	launch.Dir, launch.Env = env.Code, slices.Concat(os.Environ(), []string{
		"PYTHONPATH=" + strings.TrimSuffix(env.Code+":"+os.Getenv("PYTHONPATH"), ":"), "PYTHONDONTWRITEBYTECODE=1",
		"MUJOCO_GL=" + cmp.Or(os.Getenv("MUJOCO_GL"), "egl"),
	})
	return launch, err
}

// greeting sends options as JSON holds them, so that a host gets the same from a stored run as from the file.
func greeting(options any) host.Launch {
	var held any
	data, _ := json.Marshal(options) // CheckOptions has seen to it
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&held)
	if held == nil {
		held = wire.Map{}
	}
	return host.Launch{Hello: wire.Map{"options": numbered(held)}, Patience: patience, Grace: grace, Advice: "`etude doctor --host` checks it"}
}

func numbered(value any) any {
	switch v := value.(type) {
	case json.Number:
		if whole, err := v.Int64(); err == nil {
			return whole
		}
		value, _ = v.Float64()
	case []any:
		for i, item := range v {
			v[i] = numbered(item)
		}
	case wire.Map:
		for key, item := range v {
			v[key] = numbered(item)
		}
	}
	return value
}

// CheckOptions refuses what a run could not record.
func CheckOptions(options map[string]any) error {
	if _, err := json.Marshal(options); err != nil {
		return fmt.Errorf("want texts, finite numbers, lists, and maps whose keys are texts (%w)", err)
	}
	return nil
}
