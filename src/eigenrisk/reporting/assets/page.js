"use strict";

const NARROW = 520;
const LOOK = document.getElementById("look").textContent;
// The buttons are listed in full, so that Plotly's own, which include one that uploads, never appear.
const CONFIG = { displaylogo: false, showTips: false, modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetViews"]] };
const TOUCH = matchMedia("(pointer: coarse)").matches;
const charts = [...document.querySelectorAll(".chart")];

function assign(target, path, value) {
  const keys = path.split(".");
  const last = keys.pop();
  keys.reduce((part, key) => (part[key] ??= {}), target)[last] = value;
}

function height(chart) {
  const square = "square" in chart.dataset && chart.clientWidth < NARROW;
  return Math.min(Number(chart.dataset.height), square ? chart.clientWidth - 20 : Infinity);
}

function draw(chart) {
  const width = chart.clientWidth;
  if (!width || width === Number(chart.dataset.width)) return;
  chart.dataset.width = width;
  const { data, layout, narrow } = JSON.parse(chart.nextElementSibling.textContent);
  Object.assign(layout, { template: JSON.parse(LOOK), width, height: height(chart) });
  for (const [path, value] of Object.entries(width < NARROW ? narrow : {})) {
    assign(path.startsWith("data.") ? { data } : layout, path, value);
  }
  if (TOUCH) layout.dragmode = false; // a finger scrolls the page
  chart.style.minHeight = `${layout.height}px`;
  Plotly.newPlot(chart, data, layout, { ...CONFIG, displayModeBar: TOUCH ? false : "hover" }).then(() => {
    chart.dataset.drawn = "";
  });
}

// A figure is drawn when it comes near the screen, and again if its width changes while it is there.
const resized = new ResizeObserver((entries) => requestAnimationFrame(() => entries.forEach(({ target }) => draw(target))));
const nearby = new IntersectionObserver(
  (entries) => entries.forEach(({ target, isIntersecting }) => resized[isIntersecting ? "observe" : "unobserve"](target)),
  { rootMargin: "600px 0px" },
);
for (const [chart, room] of charts.map((chart) => [chart, height(chart)])) {
  chart.style.minHeight = `${room}px`; // so that links land on their sections before the figures above are drawn
  nearby.observe(chart);
}
// Those already in view do not wait for a frame, which a tool that takes one screenshot may never give.
charts.filter((chart) => chart.getBoundingClientRect().top < innerHeight).forEach(draw);

addEventListener("beforeprint", () => {
  document.body.classList.add("printing");
  charts.forEach(draw);
});
addEventListener("afterprint", () => document.body.classList.remove("printing"));

for (const exhibit of document.querySelectorAll(".exhibit")) {
  const tabs = exhibit.querySelectorAll(".tabs button");
  const views = exhibit.querySelectorAll("figure");
  for (const chosen of tabs) {
    chosen.addEventListener("click", () =>
      tabs.forEach((tab, at) => {
        tab.setAttribute("aria-pressed", tab === chosen);
        views[at].hidden = tab !== chosen;
      }),
    );
  }
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const numeric = heading.classList.contains("n");
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric;
  const key = ({ cells }) => (numeric ? cells[heading.cellIndex].dataset.value : cells[heading.cellIndex].textContent);
  const compare = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  const blanksLast = (a, b) => (a === "") - (b === "");
  const order = (a, b) => blanksLast(a, b) || (descending ? compare(b, a) : compare(a, b));
  body.append(...[...body.rows].sort((a, b) => order(key(a), key(b))));
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
}
document.querySelectorAll("th").forEach((heading) => heading.addEventListener("click", () => sortBy(heading)));

const reading = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      for (const link of document.querySelectorAll("nav a")) {
        if (link.hash === `#${target.id}`) link.setAttribute("aria-current", "true");
        else link.removeAttribute("aria-current");
      }
    }
  },
  { rootMargin: "-15% 0px -84% 0px" },
);
document.querySelectorAll("section").forEach((section) => reading.observe(section));
