// What every page has: its theme, its keys, its forms, and keeping itself fresh.
"use strict";

const root = document.documentElement;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
if (localStorage.theme) root.dataset.theme = localStorage.theme;

addEventListener("click", (event) => {
  if (!event.target.closest("#theme")) return;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
});

// A filter applies when the mouse chooses it. Arrow keys change it at every step, so they need the button.
let pointing = false;
addEventListener("pointerdown", () => (pointing = true));
addEventListener("change", (event) => pointing && event.target.closest(".filters")?.requestSubmit());

// A form that steers the run keeps its text if the run refuses it.
addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  const answer = await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) }).catch(() => null);
  if (answer?.ok) {
    form.reset();
    form.closest("[popover]")?.hidePopover();
  }
  const trouble = answer ? (answer.ok ? "" : await answer.text()) : "The dashboard does not answer.";
  say(form.querySelector("[role=alert]") ?? document.getElementById("offline"), trouble);
  if (!trouble) await refresh();
});

function say(line, text) {
  line.textContent = text;
  line.hidden = !text;
}

addEventListener("keydown", (event) => {
  pointing = false;
  if (event.metaKey || event.ctrlKey !== event.altKey || event.target.closest("input, textarea, select")) return;
  const bound = all("[data-key]").find((element) => element.dataset.key === event.key);
  const step = { j: 1, k: -1 }[event.key];
  if (bound) {
    bound.click();
  } else if (step && !document.querySelector(".call")) {
    const rows = all("[data-row]");
    const at = rows.indexOf(event.target.closest("[data-row]") ?? event.target.closest("tr")?.querySelector("[data-row]"));
    rows[Math.max(0, at + step)]?.focus();
  } else if (!moveInGrid(event)) {
    return;
  }
  event.preventDefault();
});

// The grid has too many cells to be stops of the Tab key, so the arrows move among them.
function moveInGrid(event) {
  const move = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  const row = event.target.closest(".tree tbody tr");
  if (!move || !row || event.altKey) return false;
  const grid = all(".tree tbody tr").map((tr) => all("[data-row], .cells > *", tr));
  let y = row.sectionRowIndex;
  let x = grid[y].indexOf(event.target);
  do [y, x] = [y + move[0], x + move[1]];
  while (grid[y]?.[x] && !grid[y][x].href);
  grid[y]?.[x]?.focus();
  return true;
}

// morph changes only what differs, so that focus, scrolling, what is unfolded and what is typed all stay.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches("[role=alert], #offline, textarea") || old.isEqualNode(fresh)) return;
  for (const { name } of [...old.attributes]) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const ids = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...old.children]) if (child.id && !ids.has(child.id)) child.remove();
  let at = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    // What has an id is never moved, which would cost it the focus.
    const same = child.id && [...old.children].find((each) => each.id === child.id);
    while (same && at && at !== same) [at] = [at.nextSibling, at.remove()];
    if (at?.nodeName === child.nodeName && at.id === child.id) {
      morph(at, child);
      at = at.nextSibling;
    } else {
      old.insertBefore(child, at);
    }
  }
  while (at) [at] = [at.nextSibling, at.remove()];
}

let shown;
async function refresh() {
  const answer = await fetch(location.href).catch(() => null);
  const text = await answer?.text().catch(() => "");
  const gone = "The dashboard does not answer, so this page is not up to date. Start `etude ui` again, and open its new address.";
  say(document.getElementById("offline"), answer?.ok && text ? "" : text || gone);
  if (!answer?.ok || !text || text === shown) return;
  const following = document.querySelector(".transcript") && scrollY > 0 && scrollY + innerHeight >= root.scrollHeight - 8;
  morph(document.body, new DOMParser().parseFromString((shown = text), "text/html").body);
  if (following) scrollTo(0, root.scrollHeight);
}

// A page that is slow to make is asked for less often, so that watching costs the run little.
addEventListener("DOMContentLoaded", async () => {
  for (let took = 0; "live" in document.body.dataset; ) {
    await new Promise((wake) => setTimeout(wake, Math.min(Math.max(1500, 50 * took), 8000)));
    const began = performance.now();
    if (!document.hidden) await refresh();
    took = performance.now() - began;
  }
});
