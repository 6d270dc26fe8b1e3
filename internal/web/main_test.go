package web_test

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"etude/internal/cli"
	"etude/internal/setup"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"etude": func() { os.Exit(cli.Main()) }})
}

// patience is long, since a simulator starts slowly on a busy machine.
const patience = 4 * time.Minute

// A desk is a folder in which the real etude is run, with an empty home and no keys.
type desk struct {
	*testing.T
	dir string
	env []string
}

// newDesk unpacks a file of testdata. Its folder r, if it has one, becomes a repository.
func newDesk(t *testing.T, name string) desk {
	d := desk{T: t, dir: t.TempDir()}
	d.check(txtar.Write(must(txtar.ParseFile("testdata/"+name+".txtar")), d.dir))
	d.env = []string{
		"WORK=" + d.dir, "HOME=" + t.TempDir(), "GOMAXPROCS=1", "HOSTILE=" + hostile,
		"ETUDE_CACHE=" + must(setup.CacheDir()), "ETUDE_PYTHON=" + must(setup.FindPython(t.Context())).Exe,
	}
	for _, name := range []string{"PATH", "MUJOCO_GL", "__EGL_VENDOR_LIBRARY_FILENAMES", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"} {
		if value, set := os.LookupEnv(name); set {
			d.env = append(d.env, name+"="+value)
		}
	}
	d.shell(`test -d r || exit 0; cd r; git init -qb main; git config user.name T; git config user.email t@example.com; git add -A; git commit -qm Start`)
	return d
}

func (d desk) check(err error) {
	if d.Helper(); err != nil {
		d.Fatal(err)
	}
}

func (d desk) command(line string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir, cmd.Env = d.dir, d.env
	return cmd
}

// shell returns all that a line prints. It must succeed.
func (d desk) shell(line string) string {
	d.Helper()
	out, err := d.command(line).CombinedOutput()
	if err != nil {
		d.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

func (d desk) read(name string) string { return string(must(os.ReadFile(filepath.Join(d.dir, name)))) }

// start begins etude, and interrupts it when the test ends.
func (d desk) start(args string) (*exec.Cmd, io.Reader) {
	cmd := d.command("exec etude " + args)
	var said bytes.Buffer
	cmd.Stderr = &said
	out := must(cmd.StdoutPipe())
	d.check(cmd.Start())
	d.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGINT)
		if _ = cmd.Wait(); d.Failed() {
			d.Logf("etude %s:\n%s", args, &said)
		}
	})
	return cmd, out
}

// serve returns the address that `etude ui` prints.
func (d desk) serve(what string) (string, *exec.Cmd) {
	cmd, out := d.start("ui --port 0 " + what)
	address, err := bufio.NewReader(out).ReadString('\n')
	d.check(err)
	return strings.TrimSpace(address), cmd
}

// ask sends a request, with headers in pairs of a name and a value, and follows no redirection.
func (d desk) ask(method, address, body string, headers ...string) (status int, text string, header http.Header) {
	d.Helper()
	request := must(http.NewRequest(method, address, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	answer, err := new(http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	d.check(err)
	defer answer.Body.Close()
	return answer.StatusCode, string(must(io.ReadAll(answer.Body))), answer.Header
}

func (d desk) await(what string, done func() bool) {
	d.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.Fatalf("gave up waiting for %s", what)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
