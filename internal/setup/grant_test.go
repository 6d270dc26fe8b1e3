package setup

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"etude/internal/task"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func quiet(string) {}

func TestAGrantedSolverSolves(t *testing.T) {
	python := must(FindPython(t.Context()))
	env, versions, err := python.Grant(t.Context(), []string{"quadprog==0.1.13"}, quiet)
	if err != nil || !maps.Equal(versions, map[string]string{"quadprog": "0.1.13"}) {
		t.Fatalf("got %v, %v", versions, err)
	}
	cmd := exec.CommandContext(t.Context(), python.Exe, "-S", "-B", "-c",
		"import numpy as np, quadprog; print(f'numpy=={np.__version__}', quadprog.solve_qp(2 * np.eye(1), np.array([6.0]))[0].round(6))")
	cmd.Env = append(os.Environ(), "PYTHONPATH="+env.Packages)
	printed, err := cmd.CombinedOutput()
	pin, answer, _ := strings.Cut(string(printed), " ")
	if err != nil || answer != "[3.]\n" || !strings.Contains(strings.Join(requirements(Program), " "), pin) {
		t.Errorf("got %s, %v", printed, err)
	}
}

// index gives pip an empty cache and a folder of empty wheels, each with the
// requirements listed for it. The pins are among them.
func index(t *testing.T, releases map[string][]string) (python Python, dir string) {
	dir = t.TempDir()
	t.Setenv("ETUDE_CACHE", t.TempDir())
	t.Setenv("PIP_NO_INDEX", "1")
	t.Setenv("PIP_FIND_LINKS", dir)
	for _, pin := range requirements(Program) {
		releases[pin] = nil
	}
	for release, needs := range releases {
		name, version, _ := strings.Cut(release, "==")
		metadata := fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", name, version)
		for _, need := range needs {
			metadata += "Requires-Dist: " + need + "\n"
		}
		stem := name + "-" + version
		writeZip(t, filepath.Join(dir, stem+"-py3-none-any.whl"), fstest.MapFS{
			stem + ".dist-info/METADATA": {Data: []byte(metadata)},
			stem + ".dist-info/WHEEL":    {Data: []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")},
			stem + ".dist-info/RECORD":   {},
		})
	}
	return must(FindPython(t.Context())), dir
}

func writeZip(t *testing.T, path string, files fstest.MapFS) {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for name, file := range files {
		must(must(w.Create(name)).Write(file.Data))
	}
	if err := errors.Join(w.Close(), os.WriteFile(path, data.Bytes(), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func TestAGrantKeepsThePinsAndIsBuiltOnce(t *testing.T) {
	python, _ := index(t, map[string][]string{
		"fast_qp==1.0": {"numpy>=2", "helper"}, "fast_qp==2.0": {"numpy>=99"}, "numpy==99.0": nil, "helper==0.3": nil, "other==4.1": nil,
	})
	env, versions, err := python.Grant(t.Context(), []string{"other >= 4", "Fast.QP"}, quiet)
	if err != nil || !maps.Equal(versions, map[string]string{"fast-qp": "1.0", "other": "4.1"}) || !exists(filepath.Join(env.Packages, "helper-0.3.dist-info")) {
		t.Fatalf("got %v, %v", versions, err)
	}
	again, same, err := python.Grant(t.Context(), []string{"Fast.QP", "other>=4", "Fast.QP"}, func(said string) { t.Error(said) })
	if err != nil || again.Packages != env.Packages || !maps.Equal(same, versions) {
		t.Errorf("then got %v in %s, %v", same, again.Packages, err)
	}
	plain, _, err := python.Grant(t.Context(), nil, quiet)
	if err != nil || !plain.Installed() || plain.Packages != must(python.Locate(Program)).Packages || plain.Packages == env.Packages {
		t.Errorf("no packages gave %s, %v", plain.Packages, err)
	}
}

func TestAGrantThatCannotBeMetSaysWhy(t *testing.T) {
	python, dir := index(t, map[string][]string{
		"fine==1.0": nil, "dated==1.0": {"numpy<2"}, "numpy==1.26.4": nil, "needy==1.0": {"absent"}, "kinematics==1.0": {"mujoco"}, "mujoco==3.3.7": nil,
	})
	writeZip(t, filepath.Join(dir, "unbuilt-1.0.zip"), fstest.MapFS{"unbuilt-1.0/setup.py": {}})
	for text, want := range map[string]string{
		"absent":     "found no wheel of absent for",
		"unbuilt":    "found no wheel of unbuilt for",
		"needy":      "found no wheel of absent, needed by needy, for",
		"dated":      "cannot install dated: ",
		"kinematics": "kinematics brings in mujoco,",
		"--pre":      "is not a package's name",
	} {
		env, _, err := python.Grant(t.Context(), []string{"fine", text}, quiet)
		if !task.IsMisuse(err) || task.IsHostFailure(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") || env.Installed() {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestAnIndexThatIsDownIsAHostFailure(t *testing.T) {
	python, _ := index(t, map[string][]string{})
	t.Setenv("PIP_FIND_LINKS", t.TempDir())
	if _, _, err := python.Grant(t.Context(), []string{"fine"}, quiet); !task.IsHostFailure(err) || task.IsMisuse(err) {
		t.Errorf("got %v", err)
	}
}
