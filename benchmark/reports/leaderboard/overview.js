function overview(view) {
  if (view.filter) return found(view.filter);
  return [
    html("h2", {}, "The main benchmarks"),
    html("p", { class: "hint" }, "Rows are ranked with those that had the same data and pretrained weights. ",
      "≈ marks a row that is level with the best: the 95% interval of their paired difference is within one point of zero."),
    html("div", { class: "cards" }, DATA.main.map(tableOf).map(card)),
    DATA.claims.length ? claims() : null,
    html("h2", {}, "All tables and figures"),
    DATA.papers.map(([name, ids]) => [html("h3", {}, name), html("ul", {}, ids.map(tableOf).map(listed))]),
  ];
}

const listed = (table) => html("li", {}, link({ table: table.id }, table.title), table.whyNot ? html("small", {}, " not run") : null);

function card(table) {
  const mixed = new Set(rowsOf(table).map((row) => row.model)).size > 1;
  const ranking = ({ title, rows }) => [
    title ? html("h4", {}, title) : null,
    grid(["#", "Method", table.columns[0].label], inOrder(table, rows, 0).map((row) => html("tr", {},
      html("td", {}, place(table, rows, row, 0)), html("td", {}, link({ method: row.method }, row.label), mixed ? html("small", {}, row.model) : null),
      html("td", {}, row.level ? "≈ " : "", score(table, row, 0))))),
  ];
  const scored = table.sections.filter(({ rows }) => rows.some((row) => row.cells[0].mean !== null));
  return html("section", {}, html("h3", {}, link({ table: table.id }, table.title)),
    html("p", { class: "hint" }, `${capitalised(table.columns[0].measure)}; ${table.conditions}.`,
      table.summaries > 1 ? ` This is the first of ${table.summaries} rankings in the table.` : null,
      table.intervals ? null : " A row with one or two seeds cannot be told from any other."),
    scored.map(ranking));
}

function claims() {
  const remark = ({ text, page }) => html("small", {}, page ? [link({ table: page }, page), ": "] : null, text);
  const row = ({ paper, claim, main, verdict, turns_on, evidence, other_evidence }) => html("tr", {},
    html("td", {}, paper),
    html("td", {}, main ? [html("strong", {}, claim), " (main claim)"] : claim, evidence.map(remark),
      other_evidence.length ? html("details", {}, html("summary", {}, "Other evidence"), other_evidence.map(remark)) : null),
    html("td", { class: verdict === "supported" ? "best" : null }, verdict, turns_on ? html("small", {}, turns_on) : null));
  return [html("h2", {}, "The papers' claims"), html("p", { class: "hint" }, DATA.rule),
    grid(["Paper", "Claim", "Verdict"], DATA.claims.map(row), { id: "claims", class: "prose" })];
}

// The methods that have a matching row in any table.
function found(filter, heading = "Methods") {
  const methods = [...new Set(DATA.tables.flatMap(rowsOf).filter((row) => matches(filter, row)).map((row) => row.method))];
  if (!methods.length) return html("p", {}, `No table has a row that matches “${filter}”.`);
  return [html("h2", {}, heading), html("ul", {}, methods.map((method) => html("li", {}, link({ method }, factsOf(method).title))))];
}
