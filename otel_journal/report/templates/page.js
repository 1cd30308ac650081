// The page is whole without this. It adds the theme switch, the filter and keys, and never makes markup from text.
"use strict";

const root = document.documentElement;
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const keys = { t: switchTheme };

function switchTheme() {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
}

function setUpTimeline(timeline) {
  const [filter, notable, models, fold] = ["filter", "notable", "models", "fold"].map(byId);
  const turns = all(".turn");
  const rows = all(".row");
  const stops = all(".turn, .row");
  const handle = (stop) => stop.querySelector(":scope > summary") ?? stop;
  const isShown = (stop) => !stop.hidden && (!stop.matches(".row") || stop.closest(".turn").open);
  let texts;
  let revealed;
  let current = null;

  // Tab would take thousands of presses to cross the rows, so it stops only at the current one.
  for (const row of rows) handle(row).tabIndex = -1;
  timeline.addEventListener("focusin", ({ target }) => {
    const stop = target.closest(".turn, .row");
    if (!stop) return;
    if (current?.matches(".row")) handle(current).tabIndex = -1;
    current = stop;
    handle(stop).tabIndex = 0;
  });

  function go(stop, block) {
    handle(stop).focus({ preventScroll: true });
    handle(stop).scrollIntoView({ block });
  }

  function move(step, selector, block) {
    for (let at = stops.indexOf(current) + step; stops[at]; at += step) {
      if (isShown(stops[at]) && stops[at].matches(selector)) return go(stops[at], block);
    }
  }

  function applyFilter() {
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const narrows = words.length > 0 || notable.checked;
    if (words.length) texts ??= rows.map((row) => row.textContent.toLowerCase());
    rows.forEach((row, at) => {
      row.hidden =
        (notable.checked && !row.classList.contains("notable")) ||
        (!models.checked && row.classList.contains("model")) ||
        !words.every((word) => texts[at].includes(word));
    });
    for (const batch of all(".batch")) {
      const shown = all(".row:not([hidden])", batch).length;
      batch.hidden = !shown;
      batch.style.setProperty("--rows", shown);
    }
    for (const turn of turns) {
      turn.hidden = narrows && !turn.querySelector(".batch:not([hidden])");
      turn.open ||= narrows;
    }
    const shown = rows.filter((row) => !row.hidden).length;
    byId("shown").value = narrows ? `${shown.toLocaleString("en")} of ${rows.length.toLocaleString("en")} rows` : "";
  }

  // A link must lead somewhere even if its row is filtered out or folded away.
  function reveal() {
    revealed = location.hash;
    const stop = byId(revealed.slice(1));
    if (!stop?.matches(".turn, .row")) return;
    if (stop.hidden) {
      [filter.value, notable.checked, models.checked] = ["", false, true];
      applyFilter();
    }
    stop.closest(".turn").open = true;
    if (stop.matches("details")) stop.open = true;
    go(stop, "center");
  }

  for (const control of [filter, notable, models]) control.addEventListener("input", applyFilter);
  filter.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    current = null;
    move(1, ".row", "nearest");
  });
  fold.addEventListener("click", () => {
    const open = fold.textContent !== "Fold turns";
    for (const turn of turns) turn.open = open;
    fold.textContent = open ? "Fold turns" : "Unfold turns";
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    location.hash = link.hash;
    reveal();
  });
  addEventListener("hashchange", () => location.hash !== revealed && reveal());
  addEventListener("load", reveal);

  // Elsewhere the arrows scroll, as ever.
  timeline.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !event.target.closest(".turn")) return;
    event.preventDefault();
    move(step, "*", "nearest");
  });
  Object.assign(keys, {
    j: () => move(1, "*", "nearest"),
    k: () => move(-1, "*", "nearest"),
    n: () => move(1, ".notable", "center"),
    p: () => move(-1, ".notable", "center"),
    "/": () => filter.focus(),
  });
}

root.classList.add("js");
byId("theme").addEventListener("click", switchTheme);
if (byId("timeline")) setUpTimeline(byId("timeline"));
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.id === "filter" || !keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
});
