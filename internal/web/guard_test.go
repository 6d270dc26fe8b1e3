package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestGuards(t *testing.T) {
	d := newDesk(t, "live")
	d.shell("touch gate/1 gate/2; echo THE-SECRET > secret")
	run, _ := d.start("run --out night")
	d.await("the third trial", func() bool { return d.command("test -e night/attempts/trial/3/transcript").Run() == nil })
	address, _ := d.serve("night")
	second, _ := d.serve("night")
	at := must(url.Parse(address))
	origin, token := "http://"+at.Host, strings.Split(at.Path, "/")[1]
	if at.Hostname() != "127.0.0.1" || len(token) < 26 || strings.Contains(second, token) {
		t.Fatalf("two dashboards are at %s and %s", address, second)
	}
	d.shell(`cd night/attempts/trial; ln -sf "$WORK/secret" 1/transcript; ln -sf ../../../../secret 1/prompt.md; rm 2/transcript; mkfifo 2/transcript`)

	for _, c := range []struct {
		request string
		headers []string
		status  int
		says    string
	}{
		{"GET " + address, nil, 200, "Running now"},
		{"GET " + address, []string{"Host", "localhost:9"}, 200, "Running now"}, // through a tunnel
		{"GET " + address, []string{"Host", "rebound.example:" + at.Port()}, 403, "ssh -L"},
		{"GET " + origin + "/", nil, 403, "token"},
		{"GET " + origin + "/runs/night/", nil, 403, "token"},
		{"GET " + origin + "/assets/page.js", nil, 403, "token"},
		{"GET " + strings.Replace(address, token, token[1:], 1), nil, 403, "token"},
		{"POST " + origin + "/runs/night/stop", nil, 403, "token"},
		{"POST " + address + "stop", []string{"Origin", "http://127.0.0.1:9"}, 403, "cross-origin"},
		{"POST " + address + "hints text=99", []string{"Sec-Fetch-Site", "same-site"}, 403, "cross-origin"},
		{"GET " + address + "stop", nil, 404, "no such page"},

		{"GET " + address + "attempts/trial/1", nil, 200, "transcript cannot be read"},
		{"GET " + address + "attempts/trial/2", nil, 200, "no plain file"},
		{"GET " + address + "pictures/trial/1?line=0&number=0", nil, 500, "escapes"},
		{"GET " + address + "attempts/..%2F..%2Fsecret", nil, 404, "no such attempt"},
		{"GET " + origin + "/" + token + "/runs/..%2Fr/", nil, 404, "no run named"},
		{"GET " + origin + "/" + token + "/assets/..%2Fpages%2Flayout.html", nil, 404, ""},

		{"GET " + address + "episodes/999", []string{"Accept", "text/html"}, 404, "Go back"},
		{"GET " + address + "episodes/1/video", nil, 404, "Nothing was recorded"},
		{"GET " + address + "episodes?page=-7&case=none", nil, 200, "Remove the filters"},
		{"GET " + address + "search?task=none", nil, 404, "no task"},
		{"GET " + address + "library", nil, 200, "method: learn"},
		{"POST " + address + "hints text=+", nil, 400, "empty"},
		{"POST " + address + "hints text=a&task=none", nil, 400, "no task"},
		{"POST " + address + "hints text=" + strings.Repeat("a", 9000), nil, 400, "shorten"},
	} {
		parts := append(strings.Fields(c.request), "")
		status, text, header := d.ask(parts[0], parts[1], parts[2], c.headers...)
		if status != c.status || !strings.Contains(text, c.says) || strings.Contains(text, "THE-SECRET") || status == http.StatusForbidden && strings.Contains(text, token) {
			t.Errorf("%.120s %v: %d %s", c.request, c.headers, status, text)
		}
		if policy := header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") {
			t.Errorf("%.120s has the policy %q", c.request, policy)
		}
	}
	// None of that has reached the run.
	d.shell("test ! -e night/hints; test ! -e night/stop; touch gate/3 gate/4")
	d.check(run.Wait())
	for _, form := range []string{"stop", "hints"} {
		if status, text, _ := d.ask("POST", address+form, "text=late"); status != 400 || !strings.Contains(text, "finished") {
			t.Errorf("%s: %d %s", form, status, text)
		}
	}
}
