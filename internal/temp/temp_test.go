package temp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestStaleFoldersGoAndLiveOnesStay(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	live, err := claim(Home())
	must(t, err)
	defer live.Close()
	dead, err := claim(Home())
	must(t, err)
	must(t, os.MkdirAll(dead.Name()+"/agent/login", 0o700))
	must(t, os.Chmod(dead.Name()+"/agent", 0))
	must(t, dead.Close())

	dir, err := Mkdir("run")
	must(t, err)
	if !exists(dir) || !exists(live.Name()) || exists(dead.Name()) {
		t.Errorf("own %v, live %v, dead %v", exists(dir), exists(live.Name()), exists(dead.Name()))
	}
	if Close(); exists(filepath.Dir(dir)) || !exists(live.Name()) {
		t.Error("Close must remove this process's folder, and no other")
	}
}

func TestAHomeThatOthersCouldReachIsRefused(t *testing.T) {
	for name, plant := range map[string]func() error{
		"link": func() error { return os.Symlink(t.TempDir(), Home()) },
		"open": func() error { must(t, os.Mkdir(Home(), 0o700)); return os.Chmod(Home(), 0o777) },
	} {
		t.Setenv("TMPDIR", t.TempDir())
		must(t, plant())
		if _, err := Mkdir("run"); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
