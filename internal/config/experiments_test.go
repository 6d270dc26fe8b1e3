package config

import (
	"os"
	"path/filepath"
	"testing"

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
	want := map[string]int{
		"libero-pro.yaml": 60, "robosuite.yaml": 7, "ablation-bare.yaml": 60, "ablation-no-search.yaml": 60, "libero-90.yaml": 90,
		"long-zero-shot.yaml": 20, "backward-transfer.yaml": 80, "smoke-robosuite.yaml": 1, "smoke-libero.yaml": 1,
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
