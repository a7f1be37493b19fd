"""The style and the script of `report.html`. They are Python, so that they travel wherever the package does."""

STYLE = """
body { font: 14px/1.45 system-ui, sans-serif; color: #222; background: #fff; margin: 2em auto; max-width: 1400px;
  padding: 0 1em; }
h2 { margin-top: 1.6em; }
table { border-collapse: collapse; width: 100%; }
th, td { padding: 4px 6px; border-bottom: 1px solid #ddd; text-align: left; vertical-align: top; }
td, figcaption { overflow-wrap: anywhere; }
thead { position: sticky; top: 0; background: #f4f4f4; }
#pairs { font-size: 12px; }
.name { width: 14%; min-width: 8em; }
.group { text-align: center; }
th button { all: unset; cursor: pointer; }
th button:focus-visible { outline: 2px solid #06c; }
th[aria-sort=ascending] button::after { content: " \\25b2"; }
th[aria-sort=descending] button::after { content: " \\25bc"; }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.over { background: #fde3dc; font-weight: 600; }
.pictures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 560px), 1fr)); gap: 1em; }
figure { margin: 0; padding: 8px; border: 1px solid #ddd; }
img { width: 100%; }
summary { cursor: pointer; white-space: nowrap; }
input[type=search] { width: 20em; }
"""

# A row is [source, clip, target, frames, score, each figure's mean and worst, warnings, file].
SCRIPT = """
const PAGE = 200, TEXTS = 3, SCORE = 4;
const element = id => document.getElementById(id);
const add = (parent, tag, text) => Object.assign(parent.appendChild(document.createElement(tag)), {textContent: text});
const rows = JSON.parse(element("rows").textContent);
const heads = [...document.querySelectorAll("#heads th")];
const collator = new Intl.Collator(undefined, {numeric: true});
let column = SCORE, descending = true, most = PAGE;

function fill(cell, row, at) {
  const value = row[at], limit = heads[at].dataset.limit;
  if (Array.isArray(value)) {
    if (!value.length) return;
    const details = add(cell, "details", "");
    add(details, "summary", value.length);
    value.forEach(warning => add(details, "p", warning));
  } else if (at === 1) {
    add(cell, "a", value).href = "./" + row.at(-1).split("/").map(encodeURIComponent).join("/");
  } else if (at < TEXTS) {
    Object.assign(cell, {textContent: value.split("/").at(-1), title: value});
  } else if (value !== null) {
    cell.textContent = limit ? value.toFixed(at === SCORE ? 2 : 1) : value;
    cell.className = limit && value > limit ? "number over" : "number";
  }
}

function draw() {
  const words = element("filter").value.toLowerCase().split(" ");
  const fits = row => words.every(word => row.slice(0, TEXTS).join(" ").toLowerCase().includes(word));
  const shown = rows.filter(row => fits(row) && (row[SCORE] > 1 || !element("flagged").checked));
  const body = document.createElement("tbody");
  for (const row of shown.slice(0, most)) {
    const line = body.insertRow();
    heads.forEach((_, at) => fill(line.insertCell(), row, at));
  }
  element("pairs").tBodies[0].replaceWith(body);
  element("count").textContent = `${Math.min(most, shown.length)} of ${shown.length} shown`;
  element("more").hidden = shown.length <= most;
}

function sort() {
  const size = value => Array.isArray(value) ? value.length : value;
  const order = column < TEXTS ? collator.compare : (a, b) => size(a) - size(b);
  rows.sort((a, b) => (descending ? -1 : 1) * order(a[column], b[column]));
  heads.forEach(head => head.removeAttribute("aria-sort"));
  heads[column].setAttribute("aria-sort", descending ? "descending" : "ascending");
  draw();
}

heads.forEach((head, at) => head.addEventListener("click", () => {
  descending = at === column ? !descending : at >= TEXTS;
  column = at;
  sort();
}));
element("filter").addEventListener("input", draw);
element("flagged").addEventListener("change", draw);
element("more").addEventListener("click", () => { most *= 2; draw(); });
sort();
"""
