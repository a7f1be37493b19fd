// A row is [source, clip, target, frames, score, each figure's mean and worst, warnings, file].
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
