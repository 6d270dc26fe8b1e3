package web_test

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"

	"github.com/chromedp/chromedp"
)

// A tab is one of the real Chromium, which can reach only this machine.
type tab struct {
	desk
	ctx context.Context
}

func (d desk) browse(address string) tab {
	d.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		d.Fatalf("%v; `make test` installs it", err)
	}
	ctx, quit := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.NoInheritEnv, chromedp.Env(d.env...), chromedp.NoSandbox, chromedp.DisableGPU,
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("force-prefers-reduced-motion", true), chromedp.WindowSize(1280, 900), chromedp.StartTimeout(patience))...)
	d.Cleanup(quit)
	ctx, closeTab := chromedp.NewContext(ctx)
	d.Cleanup(closeTab)
	d.check(chromedp.Do(ctx)) // the browser lasts as long as the context of its first use
	b := tab{d, ctx}
	b.do(chromedp.Navigate(address))
	return b
}

func (b tab) do(action chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	b.check(chromedp.Do(ctx, action))
}

// value returns that of an expression as text, or what it threw. In it, $ finds an element and $$ all of them.
func (b tab) value(expression string) string {
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](
		"(async ($, $$) => String("+expression+"))(s => document.querySelector(s), s => [...document.querySelectorAll(s)])", chromedp.EvalAwaitPromise))
	if err != nil {
		return err.Error()
	}
	return text
}

// sees waits for the page to have loaded, and for all of an expression's value to match.
func (b tab) sees(expression, pattern string) {
	b.Helper()
	got, wanted := "", regexp.MustCompile(`^(?s:`+pattern+`)$`)
	defer func() {
		if b.Failed() && !wanted.MatchString(got) {
			b.Logf("it is %q, on a page that says:\n%s", got, b.value("document.body.innerText"))
		}
	}()
	b.await(fmt.Sprintf("%s to match %q", expression, pattern), func() bool {
		got = b.value(`document.readyState === "complete" ? (` + expression + `) : null.loading`)
		return wanted.MatchString(got)
	})
}

func (b tab) reads(selector, pattern string) {
	b.Helper()
	b.sees(fmt.Sprintf("$(%q).innerText.trim()", selector), pattern)
}

func (b tab) click(selector string) {
	b.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b tab) press(keys string) {
	b.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// fits wants a phone's window to need no sideways scrolling.
func (b tab) fits() {
	b.Helper()
	b.do(chromedp.EmulateViewport(360, 700))
	if over := b.value("document.documentElement.scrollWidth - innerWidth"); over != "0" {
		b.Errorf("%s is %s pixels too wide", b.value("document.title"), over)
	}
	b.do(chromedp.EmulateViewport(1280, 900))
}
