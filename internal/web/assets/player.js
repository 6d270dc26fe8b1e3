// Links an episode's video, frames, timeline, calls and source.
"use strict";

const address = new URL(location.href);
const cameraMenu = document.getElementById("camera");

function remember(name, value) {
  address.searchParams.set(name, value);
  history.replaceState(null, "", address);
}

// A screen shows what it asked for last, or why that could not be drawn.
async function show(screen, path, query) {
  if (screen.matches(".still[data-state=absent]")) return;
  const media = screen.querySelector("video, img");
  const url = `${path}?${new URLSearchParams({ ...query, camera: address.searchParams.get("camera") ?? "" })}`;
  screen.asking?.abort();
  const { signal } = (screen.asking = new AbortController());
  const status = screen.querySelector("p");
  status.textContent = screen.dataset.waiting ??= status.textContent;
  screen.dataset.state = "loading";
  try {
    const answer = await fetch(url, { signal });
    // A benchmark may have no frames, or no pictures at all.
    if (!answer.ok) return fail(screen, await answer.text(), answer.status === 404 ? "absent" : "failed");
    const blob = await answer.blob();
    URL.revokeObjectURL(media.src);
    media.src = URL.createObjectURL(blob);
    media.closest("a")?.setAttribute("href", url);
    screen.dataset.state = "ready";
  } catch {
    if (!signal.aborted) fail(screen, "The dashboard does not answer. Start `etude ui` again.");
  }
}

function fail(screen, why, state = "failed") {
  screen.dataset.state = state;
  screen.querySelector("p").textContent = why;
}

// reveal scrolls a pane, and not the page, which would take the video out of sight.
function reveal(element) {
  const pane = element?.closest(".pane");
  if (!pane) return;
  const [inner, outer] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (inner.top < outer.top + 40 || inner.bottom > outer.bottom - 20) {
    pane.scrollTop += inner.top - outer.top - Math.max(40, (outer.height - inner.height) / 2);
  }
}

class Player {
  constructor(element) {
    this.element = element;
    this.video = element.querySelector("video");
    this.calls = all(".call", element);
    this.ticks = Math.max(1, element.dataset.ticks);
    this.chosen = element.querySelector(".call.chosen");
    for (const call of this.calls) this.line(call, "line")?.classList.add("called");
    element.addEventListener("click", (event) => this.click(event));
    this.video?.addEventListener("loadedmetadata", () => this.seek());
    this.video?.addEventListener("timeupdate", () => this.follow());
    this.video?.addEventListener("error", () => fail(this.video.parentNode, "This browser cannot play the video. `etude show --video` writes it to a file."));
  }

  // Frames come first, since they are quick.
  async draw() {
    await this.choose(this.chosen);
    if (this.video) await show(this.video.parentNode, `${this.element.dataset.episode}/video`, {});
  }

  line(call, which) {
    const file = all(".file", this.element).find((each) => each.dataset.file === call.dataset.file);
    return file?.querySelector("table")?.rows[call.dataset[which] - 1];
  }

  click(event) {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.target.closest(".arguments, pre")) return;
    const row = event.target.closest(".called");
    const number = event.target.closest("[data-call]")?.dataset.call;
    // A line that made several calls gives the next at each click.
    const calls = this.calls.filter((call) => (row ? this.line(call, "line") === row : call.dataset.call === number));
    if (!row && !number) return;
    event.preventDefault();
    remember(this.element.dataset.query, number ?? "");
    if (!calls.length) return location.reload(); // it is on another page of calls
    this.pick(calls[(calls.indexOf(this.chosen) + 1) % calls.length]);
  }

  pick(call) {
    if (!call) return;
    remember(this.element.dataset.query, call.dataset.call);
    this.choose(call);
  }

  async choose(call) {
    if (!call) return;
    for (const each of all(".chosen", this.element)) each.classList.remove("chosen");
    this.chosen.querySelector("a").removeAttribute("aria-current");
    for (const each of all(`[data-call="${call.dataset.call}"]`, this.element)) each.classList.add("chosen");
    (this.chosen = call).querySelector("a").setAttribute("aria-current", "true");
    this.mark(call);
    this.seek();
    await Promise.all(all(".still", this.element).map((screen) => {
      const before = screen.dataset.moment === "before";
      const tick = +call.dataset.tick + (before ? 0 : +call.dataset.ticks);
      screen.querySelector("figcaption").textContent = `${before ? "Before" : "After"} call ${call.dataset.call} · tick ${tick}`;
      return show(screen, `${this.element.dataset.episode}/frame`, { tick, call: call.dataset.call });
    }));
  }

  mark(call) {
    for (const each of all(".marked, .via, .playing", this.element)) each.classList.remove("marked", "via", "playing");
    this.line(call, "via")?.classList.add("via");
    this.line(call, "line")?.classList.add("marked");
    call.classList.add("playing");
    reveal(this.line(call, "line"));
    reveal(call);
  }

  // A video's frames are spread evenly over the episode's ticks.
  seek() {
    const share = (this.chosen?.dataset.tick ?? 0) / this.ticks;
    this.point(share);
    if (Number.isFinite(this.video?.duration)) {
      this.video.pause();
      this.video.currentTime = this.sought = share * this.video.duration;
    }
  }

  follow() {
    if (Math.abs(this.video.currentTime - this.sought) < 0.002) return;
    const share = this.video.currentTime / this.video.duration;
    const call = this.calls.findLast((each) => each.dataset.tick <= share * this.ticks);
    this.point(share);
    if (call && !call.matches(".playing")) this.mark(call);
  }

  point(share) {
    for (const end of ["x1", "x2"]) this.element.querySelector(".needle")?.setAttribute(end, `${100 * share}%`);
  }
}

const players = all(".player").map((element) => new Player(element));

function playOrPause() {
  const videos = all(".player video[src]");
  const playing = videos.some((video) => !video.paused);
  for (const video of videos) playing ? video.pause() : video.play();
}

document.getElementById("play")?.addEventListener("click", playOrPause);
addEventListener("keydown", (event) => {
  if (!players.length || event.metaKey || event.ctrlKey || event.altKey || event.target.closest("select")) return;
  const step = { j: 1, k: -1 }[event.key];
  if (event.key === "p") playOrPause();
  for (const player of step ? players : []) player.pick(player.calls[player.calls.indexOf(player.chosen) + step]);
});

for (const player of players) player.draw();

if (cameraMenu) {
  fetch(`${players[0].element.dataset.episode}/cameras`).then((answer) => answer.json()).then((names) => {
    cameraMenu.append(...names.map((name) => new Option(name, name, false, name === address.searchParams.get("camera"))));
    cameraMenu.hidden = names.length < 2;
  }, () => {}); // the screens say why there are none
  cameraMenu.addEventListener("change", () => {
    remember("camera", cameraMenu.value);
    for (const player of players) player.draw();
  });
}
