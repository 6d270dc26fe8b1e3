package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// pixels is an expression for what a picture shows.
const pixels = `(image => {
	const canvas = Object.assign(document.createElement("canvas"), {width: image.naturalWidth, height: image.naturalHeight});
	canvas.getContext("2d").drawImage(image, 0, 0);
	return canvas.toDataURL();
})`

func TestFromARunToAFailingCallAndItsFrame(t *testing.T) {
	d := newDesk(t, "robot")
	d.shell("etude run --out lift")
	address, _ := d.serve(".")
	b := d.browse(address)
	b.reads("tbody tr", `lift\s+finished\s+evolve.*100% 1/1.*held-out, oracle perception.*`)
	b.fits()

	b.click("[data-row]")
	b.reads("#standings tbody", `robosuite/cube_lifting.*(100% 1/1\s+21–100%\s*){3}`)
	b.reads("#meters", `.*Attempts\s+1 of 5\s+4 left.*`)
	b.sees(`$$(".chart h3").map(h => h.innerText)`, "Best score against time,Best score against episodes")
	b.fits()

	// By keyboard alone: to the search, down to the start, across to its dev case.
	b.press("2")
	b.reads(".tree tbody", `start.*0/1.*0/1\s+1\.1 from start\s+Grip lower.*led.*best so far.*1/1.*1/1`)
	b.fits()
	b.press("j" + kb.ArrowRight + kb.Enter)
	b.reads("h1", `Case 101 fail.*`)

	// It opens on the call that went wrong, with that call's line, frames and moment of the video.
	b.reads(".call.chosen", `4\s+close_gripper.*closed on nothing.*`)
	b.reads(".source .marked", `\d+\s+close_gripper\(\)`)
	ready := func() {
		b.sees(`$$(".screen").map(s => s.dataset.state + (s.querySelector("img")?.naturalWidth > 0 || s.querySelector("video")?.duration > 0))`, "(readytrue,?){3,4}")
	}
	atChosen := `Math.round($("video").currentTime / $("video").duration * $(".player").dataset.ticks) == $(".call.chosen").dataset.tick`
	ready()
	b.sees(atChosen+` && $("video").currentTime > 0`, "true")
	after := pixels + `($("[data-moment=after] img"))`
	frame, moment := b.value(after), b.value(`$("video").currentTime`)
	if before := b.value(pixels + `($("[data-moment=before] img"))`); before == frame || !strings.HasPrefix(frame, "data:image/png") {
		t.Errorf("the frames before and after the call are both %.60s", frame)
	}
	b.fits()

	// Another call has another line, moment, frame and address.
	b.click(`.call[data-call="2"] > a`)
	b.reads(".source .marked", `\d+\s+move_to_pose.*`)
	b.reads(".source .via", `\d+\s+reach\(0\.1\)`)
	b.reads(".chosen .arguments", `target_pose\s+position=.*`)
	b.sees(atChosen+` && $("video").currentTime < `+moment, "true")
	ready()
	b.sees(fmt.Sprintf("%s === %q", after, frame), "false")
	b.do(chromedp.Reload())
	b.reads(".call.chosen .n", "2")

	b.press("b")
	b.sees(`$$(".player h2").map(h => h.innerText)`, "Case 101 fail,Case 101 pass")
	b.reads("#parting", `They part at call \d.*`)
	b.reads(".diff .add", `.*GRIP = 0\.06`)
	b.fits()

	// An attempt's `sim run` leads to its episode.
	b.press("4")
	b.reads("h1", "Attempts")
	b.press("j" + kb.Enter)
	b.reads(".played", `1/1 passed\s+101`)
	b.fits()
	b.click(".played .case")
	b.reads("h1", `Case 101 pass.*`)

	background := "getComputedStyle(document.body).backgroundColor"
	b.sees(background, `rgb\(2\d\d, .*`)
	b.press("t1")
	b.reads("h1", "lift")
	b.sees(background, `rgb\(\d\d, .*`)

	// The report plays its video from the file alone.
	d.shell("etude report lift -o lift.html")
	b.do(chromedp.Navigate("file://" + d.dir + "/lift.html"))
	b.sees(`$$("video").map(v => v.duration > 0)`, "true")
	b.sees(`getComputedStyle($(".card")).borderRadius`, "10px")
	b.sees(`$$("[href], script").length + performance.getEntriesByType("resource").length`, "0")
	b.fits()

	d.staysText(address, "episodes/", "candidates/", "attempts/")
	d.staysTextOnATerminal("show lift --case 1", "show lift --case 1 --json", "show lift")
}

func TestALiveRunIsWatchedHintedAndStopped(t *testing.T) {
	d := newDesk(t, "live")
	address, dashboard := d.serve(".")
	b := d.browse(address)
	b.reads(".empty", "No runs here yet.*etude demo.*")
	run, _ := d.start("run --out night")
	b.reads("tbody tr", `night\s+running.*`)
	b.click("[data-row]")
	b.reads("#now", `.*trial 1 is at work.*`)
	b.reads("#standings td", `10 1 case`)
	b.fits()

	// The page changes in place, and keeps what is being typed.
	b.click("textarea")
	b.press("Write 4")
	d.shell("touch gate/1")
	b.reads("#now", `.*trial 2 is at work.*`)
	b.reads("#standings td", `11 1 case`)
	b.press("2" + kb.Tab + kb.Enter)
	b.reads("#hints li", `Write 42\s+waiting.*`)

	// Another origin knows the address, token and all, and can neither read nor steer.
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<body>") }))
	defer other.Close()
	night := b.value("location.href")
	b.do(chromedp.Navigate(other.URL))
	b.sees(fmt.Sprintf(`await fetch(%q).then(answer => answer.text(), error => error.name)`, night), "TypeError")
	b.sees(fmt.Sprintf(`await Promise.allSettled(["hints", "stop"].map(form =>
		fetch(%q + form, {method: "POST", mode: "no-cors", body: new URLSearchParams({text: "Write 99"})}))).then(all => all.length)`, night), "2")
	b.do(chromedp.Navigate(night))

	d.shell("touch gate/2 gate/3")
	b.reads("#now", `.*trial 4 is at work.*`)
	b.reads("#standings td", `42 1 case`)
	b.reads("#hints", `Hints\s+Write 42\s+Left .*, and given to trial/3`)

	b.click("#ask-stop")
	b.click("#stop .danger")
	b.reads("#incomplete", ".*resumes it.")
	if _ = run.Wait(); run.ProcessState.ExitCode() != 130 {
		t.Errorf("the run ended with %v", run.ProcessState)
	}
	d.shell("touch gate/4; etude run --out night --json | grep -q '\"hints\": 1'")
	b.reads("#status", "finished")
	b.reads(".head .facts", ".*with hints")

	b.do(chromedp.Navigate(address))
	d.check(dashboard.Process.Signal(syscall.SIGINT))
	b.reads("#offline", "The dashboard does not answer.*etude ui.*")
}
