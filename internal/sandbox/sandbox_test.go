package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"etude/internal/task"
)

var path = []string{"PATH=/usr/bin:/bin"}

func open(t *testing.T, name string) Sandbox {
	t.Helper()
	box, err := Open(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return box
}

// shell runs a script and returns its exit and all that it printed.
func shell(t *testing.T, box Sandbox, spec Spec, script string) (Exit, string) {
	t.Helper()
	var out bytes.Buffer
	spec.Argv, spec.Dir, spec.Env = []string{"bash", "-c", script}, "/tmp", path
	spec.Stdout, spec.Stderr = &out, &out
	exit, err := Run(t.Context(), box, spec)
	if err != nil {
		t.Fatal(err, out.String())
	}
	return exit, out.String()
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return name
}

// bothUsers covers the two ways in which root starts a sandbox.
func bothUsers(t *testing.T, test func(*testing.T, Spec)) {
	t.Run("unlimited", func(t *testing.T) { test(t, Spec{}) })
	t.Run("limited", func(t *testing.T) { test(t, Spec{Limits: Limits{Processes: 32, MemoryBytes: 1 << 30}}) })
}

func TestSeesOnlyItsMounts(t *testing.T) {
	bothUsers(t, func(t *testing.T, spec Spec) {
		dir := t.TempDir()
		outside := write(t, dir+"/outside", "secret")
		write(t, dir+"/shown/file", "shown")
		write(t, dir+"/shown/run/deep/result", "secret")
		write(t, dir+"/shown/key", "secret")
		spec.Mounts = []Mount{{Source: dir + "/shown", Target: "/a/b/shown"}}
		spec.Hide = []string{dir + "/shown/run/deep", dir + "/shown/run", dir + "/shown/key", dir + "/missing"}
		t.Setenv("LEAK", "secret")
		_, out := shell(t, open(t, Bubblewrap), spec, fmt.Sprintf(
			"cat /a/b/shown/{file,run/deep/result,key} %[1]s /proc/1/root%[1]s /a/b/shown/../outside; env", outside))
		if !strings.HasPrefix(out, "shown") || strings.Contains(out, "secret") {
			t.Errorf("read %q", out)
		}
	})
}

func TestCannotReadEtudeItself(t *testing.T) {
	bothUsers(t, func(t *testing.T, spec Spec) {
		_, out := shell(t, open(t, Bubblewrap), spec, "exec 2>/dev/null </dev/null; head -qc4 /proc/1/exe /proc/1/fd/4 /proc/$$/fd/[3-9]; echo end")
		if out != "end\n" {
			t.Errorf("read %q", out)
		}
	})
}

func TestWritesOnlyItsOwnPlaces(t *testing.T) {
	bothUsers(t, func(t *testing.T, spec Spec) {
		dir := filepath.Dir(write(t, t.TempDir()+"/shown/file", "before"))
		spec.Mounts = []Mount{{Source: dir, Target: "/shown"}}
		script := `for f in /shown/file /shown/new /new /etc/passwd /dev/new /tmp/new /dev/shm/new; do [ -e /tmp/new ] && [ $f = /tmp/new ] && echo stale; (echo after > $f) 2>/dev/null && echo $f; done`
		for range 2 {
			if _, out := shell(t, open(t, Bubblewrap), spec, script); out != "/tmp/new\n/dev/shm/new\n" {
				t.Errorf("wrote %q", out)
			}
		}
	})
}

func TestWritableMount(t *testing.T) {
	for _, name := range Names {
		box, m := open(t, name), Mount{Source: t.TempDir(), Target: "/work space", Writable: true}
		exit, out := shell(t, box, Spec{Mounts: []Mount{m}}, fmt.Sprintf("echo hello > '%s/file'; exit 7", box.Path(m)))
		if text, _ := os.ReadFile(m.Source + "/file"); string(text) != "hello\n" || exit.Code != 7 {
			t.Errorf("%s: wrote %q, exit %v, printed %q", name, text, exit, out)
		}
	}
}

func TestReachesOnlyItsProxy(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	direct := fmt.Sprintf("exec 3<>/dev/tcp/127.0.0.1/%d", listener.Addr().(*net.TCPAddr).Port)
	spec := Spec{Proxy: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "by proxy") })}
	if exit, out := shell(t, open(t, None), spec, direct); exit.Code != 0 {
		t.Fatalf("the test's own server is not reachable at all: %s", out)
	}
	if exit, _ := shell(t, open(t, Bubblewrap), spec, direct); exit.Code == 0 {
		t.Error("reached a port outside")
	}
	_, out := shell(t, open(t, Bubblewrap), spec, `exec 3<>/dev/tcp/127.0.0.1/${HTTPS_PROXY##*:}; printf 'GET / HTTP/1.0\r\n\r\n' >&3; cat <&3`)
	if !strings.HasSuffix(out, "by proxy") {
		t.Errorf("the proxy answered %q", out)
	}
}

func TestLimitsCountAllProcessesTogether(t *testing.T) {
	for want, c := range map[Limit]struct {
		limits Limits
		script string
	}{
		CPU:       {Limits{CPU: 300 * time.Millisecond}, "while :; do (for i in {1..999}; do :; done); done"},
		Memory:    {Limits{MemoryBytes: 256 << 20}, "for i in 1 2 3 4 5 6 7 8; do (head -c 50M /dev/zero; sleep 99) | tail -c 50M & done; wait"},
		Disk:      {Limits{DiskBytes: 4 << 20}, "head -c 3M /dev/zero > /tmp/a; head -c 3M /dev/zero > /dev/shm/b; sleep 99"},
		Processes: {Limits{Processes: 8}, "for i in {1..200}; do sleep 99 & done; wait"},
	} {
		if exit, out := shell(t, open(t, Bubblewrap), Spec{Limits: c.limits}, c.script); exit.Broke != want {
			t.Errorf("want %s broken, got %+v and %q", want, exit, out)
		}
	}
}

// Root is exempt from the kernel's limit, and a census alone could be outrun.
func TestLimitedCommandIsNeverRoot(t *testing.T) {
	private := write(t, t.TempDir()+"/shown/private", "")
	_, out := shell(t, open(t, Bubblewrap), Spec{
		Limits: Limits{Processes: 8}, Mounts: []Mount{{Source: private, Target: "/private"}},
	}, "ulimit -Hu; grep CapEff /proc/self/status; [ -O /private ] && echo owner")
	want := "24\nCapEff:\t0000000000000000\n"
	if os.Getuid() != 0 {
		want += "owner\n"
	}
	if out != want {
		t.Errorf("got %q, want %q", out, want)
	}
}

func TestLeavesNoDescendant(t *testing.T) {
	for _, name := range Names {
		for _, ending := range []string{"exit", "sleep 99"} {
			r, w, _ := os.Pipe()
			ctx, cancel := context.WithCancel(t.Context())
			process, err := open(t, name).Start(ctx, Spec{
				Argv: []string{"bash", "-c", "(setsid sleep 99 &); echo >&3; " + ending}, Dir: "/", Env: path, Files: []*os.File{w},
			})
			if err != nil {
				t.Fatal(err)
			}
			w.Close()
			if _, err := r.Read(make([]byte, 1)); err != nil {
				t.Fatal(err)
			}
			if ending != "exit" {
				cancel()
			}
			process.Wait()
			cancel()
			// The pipe reads as ended only if no process holds it.
			_ = syscall.SetNonblock(int(r.Fd()), true)
			raw, _ := r.SyscallConn()
			_ = raw.Control(func(fd uintptr) {
				if n, err := syscall.Read(int(fd), make([]byte, 1)); n != 0 || err != nil {
					t.Errorf("%s, %s: a descendant lives", name, ending)
				}
			})
		}
	}
}

func TestFailureToStartIsAHostFailure(t *testing.T) {
	_, err := open(t, Bubblewrap).Start(t.Context(), Spec{Argv: []string{"true"}, Dir: "/missing", Env: path})
	if !task.IsHostFailure(err) {
		t.Errorf("got %v", err)
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := Open(t.Context(), Bubblewrap); !task.IsHostFailure(err) || !strings.Contains(err.Error(), "etude setup") {
		t.Errorf("without bwrap: %v", err)
	}
}
