package web_test

import (
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	unsafely "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"golang.org/x/sys/unix"

	"etude/internal/web/crawl"
)

const (
	// markup must be read back just as it is.
	markup = `<x-evil onclick=evil()>`
	// controls would colour a terminal, ring it, and turn its text around.
	controls = "\x1b\a\u009b\u202e"
	hostile  = "=" + markup + controls + `"'></pre><script>evil()</script> [a](javascript:evil()) ![b](evil.png) | \evil{} & %`
)

// inert wants a page to hold nothing that an agent's text made.
func (d desk) inert(page crawl.Page) {
	for n := range page.Descendants() {
		if n.Type == html.ElementNode && (n.Data == "x-evil" || n.Data == "script" && n.FirstChild != nil) || strings.ContainsAny(n.Data, controls) {
			d.Errorf("%s has %q", page.Path, n.Data)
		}
		for _, a := range n.Attr {
			if strings.HasPrefix(a.Key, "on") || strings.ContainsAny(a.Val, controls) || (a.Key == "href" || a.Key == "src") && (a.Val == "evil.png" || strings.HasPrefix(a.Val, "javascript:")) {
				d.Errorf("%s has %s=%q", page.Path, a.Key, a.Val)
			}
		}
	}
}

// staysText visits every page. Under each of some paths, one must show the markup as text.
func (d desk) staysText(address string, showing ...string) {
	pages, err := crawl.All(address)
	d.check(err)
	for _, page := range pages {
		if d.inert(page); strings.Contains(page.Text(), "THE-SECRET") {
			d.Errorf("%s followed a link", page.Path)
		}
	}
	for _, path := range showing {
		if !slices.ContainsFunc(pages, func(p crawl.Page) bool { return strings.Contains(p.Path, path) && strings.Contains(p.Text(), markup) }) {
			d.Errorf("no page under %s shows the text", path)
		}
	}
}

// staysTextOnATerminal runs commands with a real one for their output. Each must show some of the text.
func (d desk) staysTextOnATerminal(commands ...string) {
	for _, args := range commands {
		screen := must(os.OpenFile("/dev/ptmx", os.O_RDWR, 0))
		d.check(unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
		terminal := must(os.OpenFile(fmt.Sprint("/dev/pts/", must(unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN))), os.O_RDWR|unix.O_NOCTTY, 0))
		cmd := d.command("TERM=dumb etude " + args) // progress moves the cursor on any other
		cmd.Stdout, cmd.Stderr = terminal, terminal
		d.check(cmd.Start())
		d.check(terminal.Close())
		shown, _ := io.ReadAll(screen) // it ends in an error
		if err := cmd.Wait(); err != nil || strings.ContainsAny(string(shown), controls) || !strings.Contains(string(shown), markup) {
			d.Errorf("etude %s: %v: %q", args, err, shown)
		}
		d.check(screen.Close())
	}
}

func TestTextStaysText(t *testing.T) {
	d := newDesk(t, "hostile")
	d.staysTextOnATerminal(
		"run climb.yaml --out climb", "show climb", "show climb --json", "show climb --trial 1", "show climb --trial 2", "show climb --trial 3",
		"show climb --trial 1 --patch", "run learn.yaml --out learn", "show learn", "skills show twenty --library library",
	)
	d.shell("etude run coach.yaml --out coach")
	// A patch that goes to git is whole.
	if patch := d.shell("etude show climb --trial 1 --patch"); !strings.Contains(patch, hostile) {
		t.Errorf("the patch is %q", patch)
	}
	address, _ := d.serve(".")
	d.staysText(address, "climb/search", "climb/candidates/trial/1", "climb/candidates/trial/3", "climb/episodes/", "climb/attempts/",
		"learn/library", "learn/skills/twenty", "coach/adapter")

	for _, run := range []string{"climb", "learn"} {
		d.shell(fmt.Sprintf("for kind in html md; do etude report %s -o report.$kind; done", run))
		var rendered strings.Builder
		d.check(goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(unsafely.WithUnsafe())).Convert([]byte(d.read("report.md")), &rendered))
		for name, text := range map[string]string{"HTML": d.read("report.html"), "Markdown": "<main>" + rendered.String()} {
			page := crawl.Page{Path: run + "'s report in " + name, Node: must(html.Parse(strings.NewReader(text)))}
			if d.inert(page); !strings.Contains(page.Text(), markup) {
				t.Errorf("%s does not show the text", page.Path)
			}
		}
	}

	// What reaches a spreadsheet or LaTeX are names: here a repository's.
	d.shell(`mv r '=1+1;@a_b'; sed -i 's/^repo: r/repo: "=1+1;@a_b"/; s/^trials: 3/trials: 1/' climb.yaml; etude run climb.yaml --out named
		etude report named -o report.csv; etude report named -o report.tex`)
	rows := must(csv.NewReader(strings.NewReader(d.read("report.csv"))).ReadAll())
	if task := rows[1][1]; !strings.HasPrefix(task, "repo/") || strings.Contains(task, ";@") || strings.Contains(d.read("report.tex"), "a_b") {
		t.Errorf("the task is %q, and the table:\n%s", task, d.read("report.tex"))
	}
}
