package library

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if g, w := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); g != w {
		t.Errorf("got %s\nwant %s", g, w)
	}
}

func holds(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %v\nwant it to hold %s", got, want)
	}
}

func lesson(name, when, wrong, repair string) Skill {
	return Skill{
		Name: name, Description: when, Status: Verified,
		Body: fmt.Sprintf("## When it applies\n\n%s\n\n## What goes wrong\n\n%s\n\n## How to repair it\n\n%s\n", when, wrong, repair),
	}
}

var (
	bowl   = lesson("bowl-rim", "Grasping a wide bowl", "The fingers slip off its base.", "Pinch the rim from the side.")
	drawer = lesson("drawer-pull", "Opening a drawer by its handle", "The wrist jams against the cabinet.", "Pull along the rail in short moves.")
	knob   = lesson("knob-turn", "Turning a stove knob", "A joint meets its limit.", "Unwind the last joint beforehand.")
)

func libraryOf(skills ...Skill) (l *Library) {
	for _, s := range skills {
		l = l.With(s)
	}
	return l
}

func namesOf(skills []Skill) (names []string) {
	for _, s := range skills {
		names = append(names, s.Name)
	}
	return names
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	ok(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
	ok(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
}

func gitIn(t *testing.T, dir string, args ...string) string {
	t.Helper()
	out, err := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=a", "-c", "user.email=a@localhost"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %s", args, out)
	}
	return strings.TrimSpace(string(out))
}

func opened(t *testing.T, dir string) *Repo {
	t.Helper()
	r, err := Open(t.Context(), dir)
	ok(t, err)
	t.Cleanup(func() { _ = r.Close() })
	return r
}
