package config

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"etude/internal/library"
)

func TestTheShippedExperimentsPlanASPIREsTasks(t *testing.T) {
	examples := t.TempDir()
	if err := os.CopyFS(examples, os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	learned, err := library.Open(t.Context(), filepath.Join(examples, "experiments/.etude/libero-90"))
	if err != nil {
		t.Fatal(err)
	}
	defer learned.Close()
	for _, tag := range []string{"tasks-25", "tasks-50", "tasks-90"} {
		if _, err := learned.Tag(t.Context(), tag, library.KeepTag); err != nil {
			t.Fatal(err)
		}
	}
	pretendRoboDojo(t)
	pretendAspire(t)
	if err := os.Mkdir(filepath.Join(examples, "experiments/.etude/behavior"), 0o755); err != nil {
		t.Fatal(err)
	}
	want := map[string]int{
		"behavior-learn.yaml": 2, "behavior.yaml": 2,
		"libero-pro.yaml": 60, "robosuite.yaml": 7, "ablation-bare.yaml": 60, "ablation-no-search.yaml": 60, "libero-90.yaml": 90,
		"long-zero-shot.yaml": 20, "backward-transfer.yaml": 80, "smoke-robosuite.yaml": 1, "smoke-libero.yaml": 1,
		"smoke-gym.yaml":      1,
		"smoke-robodojo.yaml": 1,
	}
	files, _ := filepath.Glob(filepath.Join(examples, "experiments/*.yaml"))
	if len(files) != len(want) {
		t.Errorf("found %v", files)
	}
	for _, file := range files {
		c, err := Load(file)
		if err != nil {
			t.Fatal(err)
		}
		if plan, err := c.Plan(t.Context()); err != nil || len(plan.Tasks) != want[filepath.Base(file)] {
			t.Errorf("%s: %d tasks, %v", filepath.Base(file), len(plan.Tasks), err)
		}
	}
}

// pretendAspire puts what is checked of an installation into the home that pretendRoboDojo made.
func pretendAspire(t *testing.T) {
	const scenes = "behavior-data/2026-challenge-task-instances/scenes/house_double_floor_lower/json/house_double_floor_lower_task_"
	t.Setenv("OMNIGIBSON_DATA_PATH", "")
	if err := os.CopyFS(os.Getenv("HOME"), fstest.MapFS{
		"ASPIRE/.venv-behavior/bin/cap-harness": {Mode: 0o755},
		scenes + "turning_on_radio_instances":   {Mode: os.ModeDir},
		scenes + "picking_up_trash_instances":   {Mode: os.ModeDir},
	}); err != nil {
		t.Fatal(err)
	}
}
