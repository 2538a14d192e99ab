const { tables, runs } = JSON.parse(byId("data").textContent);
const COLOURS = ["#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#7f7f7f",
  "#bcbd22", "#17becf", "#393b79", "#e7ba52", "#98df8a", "#ff9896", "#c5b0d5", "#637939"];
let table, column, reversed;

function openTable() {
  table = tables.find((one) => `#${encodeURIComponent(one.id)}` === location.hash) ?? tables[0];
  [column, reversed] = [0, false];
  byId("table").value = table.id;
  byId("lead").textContent = table.lead;
  byId("caption").replaceChildren(...table.caption.flatMap(([head, text]) => [html("dt", {}, head), html("dd", {}, text)]));
  draw();
}

function draw() {
  const sections = table.columns.length ? table.sections.map(section).filter(Boolean) : [];
  byId("sections").replaceChildren(...(sections.length ? sections : [html("p", {}, "No row to show.")]));
}

// Smaller is better, and a row without a figure comes last.
const cost = (row, k) => row.cells[k].mean === null ? Infinity : row.cells[k].mean * (table.columns[k].lower ? 1 : -1);
const place = (rows, row, k) => cost(row, k) < Infinity ? 1 + rows.filter((other) => cost(other, k) < cost(row, k)).length : "";

function section({ title, ranked, rows }) {
  const words = byId("filter").value.toLowerCase().split(",").map((word) => word.trim()).filter(Boolean);
  const shown = rows.map((row, number) => ({ ...row, number, colour: COLOURS[number % COLOURS.length] }))
    .filter((row) => !words.length || words.some((word) => `${row.label} ${row.model}`.toLowerCase().includes(word)))
    .sort((a, b) => (cost(a, column) - cost(b, column) || 0) * (reversed ? -1 : 1));
  if (!shown.length) return null;
  const head = html("tr", {}, html("th", {}, "#"), html("th", {}, "Method"), table.columns.map(heading));
  const body = shown.map((row) => html("tr", { mouseenter: (event) => single(event, row), mouseleave: (event) => single(event) },
    html("td", {}, place(rows, row, column)),
    html("td", {}, html("span", { class: "swatch", style: `background:${ranked ? row.colour : "none"}` }), row.label, html("small", {}, row.model)),
    row.cells.map((_, k) => entry(row, k, rows.length > 1 && place(rows, row, k) === 1))));
  return html("section", {}, title ? html("h2", {}, title) : null,
    html("div", { class: "scrolls" }, html("table", {}, html("thead", {}, head), html("tbody", {}, body))), plots(shown));
}

function heading({ label, lower }, k) {
  const sort = () => { [reversed, column] = [k === column && !reversed, k]; draw(); };
  const order = k !== column ? null : lower !== reversed ? "ascending" : "descending";
  return html("th", { "aria-sort": order }, html("button", { click: sort }, label));
}

function entry(row, k, best) {
  const cell = row.cells[k], figures = [cell.mean, cell.deviation].filter((x) => x !== null);
  const text = figures.map((x) => x.toFixed(table.columns[k].digits)).join(" ± ") || cell.status;
  const ours = cell.runs.length ? html("button", { click: () => showRuns(row, k), class: best ? "best" : null }, text) : text;
  return html("td", {}, ours, cell.reported ? html("small", {}, ` (${cell.reported})`) : null);
}

function plots(rows) {
  const series = (points) => rows.map((row) => ({ ...row, points: points(row.cells[column]) }));
  const score = `Test score (%): ${table.columns[column].label}`;
  const traffic = (cell) => cell.mebibytes && cell.curve.length ? [[cell.mebibytes, cell.curve.at(-1)[1]]] : [];
  return html("div", { class: "plots" }, plot(series((cell) => cell.curve), "Round", score),
    plot(series(traffic), "MiB up and down in a run (rows that send nothing are left out)", "Last round's score (%)", true));
}

function single(event, row) {
  for (const marks of event.target.closest("section").querySelectorAll("[data-row]")) {
    marks.classList.toggle("faded", row !== undefined && +marks.dataset.row !== row.number);
  }
}

function showRuns(row, k) {
  const dialog = byId("runs");
  dialog.querySelector("h2").textContent = `${row.label} on ${row.model}: ${table.columns[k].label}`;
  dialog.querySelector("div").replaceChildren(...row.cells[k].runs.flatMap((id) => [
    html("p", {}, html("a", { href: `records/${id}.json` }, `Record ${id}`), `: ${runs[id].facts}. To repeat it:`),
    html("pre", {}, runs[id].command)]));
  dialog.showModal();
}

byId("table").append(...tables.map((one) => html("option", { value: one.id }, `${one.id}: ${one.title}`)));
byId("table").addEventListener("change", (event) => { location.hash = encodeURIComponent(event.target.value); });
byId("filter").addEventListener("input", draw);
byId("controls").addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", openTable);
openTable();
