// Redrawing an evaluation's page.

const FITTED_SHARES = DATA.assumed ? DATA.shares : null;
const showRules = MODEL && startRules(MODEL, FITTED_SHARES);
const [outcomeRows, sourceRows] = ["outcome-table", "source-table"].map(
  (id) => byId(id).tBodies[0],
);
const restoreTables = keepFitted([
  outcomeRows,
  sourceRows,
  ...document.querySelectorAll("#result .unset"),
]);

// Returns (classes, decisions): the sum of some value over each outcome's cells.
function tabulate(cells, valueOf) {
  const table = DATA.classes.map(() => DATA.decisions.map(() => 0));
  for (const cell of cells) table[cell.actual][cell.decided] += valueOf(cell);
  return table;
}

function outcomeRow(counts, shares, decided) {
  const largest = counts
    .map((row, actual) => [row[decided], quoted(DATA.classes[actual])])
    .filter(([count]) => count > 0)
    .sort((one, other) => other[0] - one[0]);
  const total = (pairs) => sum(pairs.map(([count]) => count));
  const rest = largest.slice(DATA.limits.mix);
  const listed = largest.slice(0, DATA.limits.mix);
  if (rest.length) listed.push([total(rest), "of other classes"]);
  const parts = listed.map(([count, name]) =>
    element("span", "", element("b", "", whole(count)), ` ${name}`),
  );
  const share = Math.min(sum(shares.map((row) => row[decided])), 1);
  return element(
    "tr",
    "",
    rowHeader("", decisionLabel(decided)),
    element("td", "", meter(share, percent(share > 1 - 1e-12 ? 1 : share, 1))),
    element("td", "number", whole(total(largest))),
    element("td", "counts", ...parts.flatMap((part) => [part, " "])),
  );
}

function sourceTable(counts, lost, write) {
  const total = sum(lost.flat());
  const rows = lost
    .flatMap((row, actual) => row.map((cost, decided) => ({ actual, decided, cost })))
    .filter(({ cost }) => cost > 0)
    .sort((one, other) => other.cost - one.cost)
    .slice(0, DATA.limits.sources)
    .map(({ actual, decided, cost }) =>
      element(
        "tr",
        "",
        rowHeader("", decisionLabel(decided)),
        element("td", "named", DATA.classes[actual]),
        element("td", "number", whole(counts[actual][decided])),
        element("td", "number", write(cost)),
        element("td", "", meter(cost / total, percent(cost / total))),
      ),
    );
  const none = element("td", "", `None: every row got its ${SAY.best} decision.`);
  return rows.length ? rows : [element("tr", "", Object.assign(none, { colSpan: 5 }))];
}

function showResult(id, values, write, note) {
  byId(id).classList.remove("unset");
  byId(id).replaceChildren(boundedFigure(values, write), element("small", "", note));
}

function verdict(results, write) {
  const [best, worst] = results;
  const each = (valueOf, writer) => between(results.map(valueOf), writer);
  const earns = worst.cost < 0 || (SAY.gains && best.cost <= 0);
  const verb = earns ? "earn" : say("cost", "lose");
  const amount = `${verb} ${each((x) => (earns ? -x.cost : x.cost), write)} a row`;
  if (DATA.stale) {
    const again = "The command would decide again, so run it to see what can be had.";
    return `With your edits, today’s decisions would ${amount}. ${again}`;
  }
  const start = `With your edits, the decisions ${amount}`;
  const single = best.single === null ? null : quoted(DATA.decisions[best.single]);
  const rival = single === null ? "the current policy" : `always deciding ${single}`;
  const sides = results.map(({ savings }) => (Math.abs(savings) < 1e-12 ? 0 : savings > 0 ? 1 : -1));
  if (sides[0] !== sides[1]) return `${start}. Only the command can tell if that beats ${rival}.`;
  if (sides[0] === 0) return `${start}, the same as ${rival}.`;
  const bare = Number.isNaN(worst.savings) || SAY.gains;
  const gap = bare
    ? each((x) => Math.abs(x.cost - x.baseline), write)
    : each((x) => Math.abs(x.savings), percent);
  const unsure = results.some(({ savingsInterval: x }) => x !== null && x[0] <= 0 && x[1] >= 0);
  const side = sides[0] > 0 ? "better" : "worse";
  return `${start}: ${gap} ${side} than ${rival}${unsure ? ", which could be chance" : ""}.`;
}

// Says what fitting again would bring, if the tree can tell that it is much.
function showRefit(share) {
  byId("refit").hidden = !share;
  const worth = ["would lose about ", figure(share, percent(share)), " less to mistakes."];
  const start = `These rules were found for other ${SAY.cells} or shares. Fitting again under yours `;
  byId("refit").replaceChildren(...(share ? [start, ...worth] : []));
  return share ? ` Fitting again would lose about ${percent(share)} less to mistakes.` : "";
}

function showTables({ cells }, shares, write) {
  const total = sum(cells.map((cell) => cell.rows));
  const rowsOf = (cell) => (shares ? cell.share * total : cell.rows);
  const [sure, unsure] = [true, false].map((x) => cells.filter((cell) => cell.sure === x));
  const [counts, volumes] = [rowsOf, (cell) => cell.share].map((x) => tabulate(sure, x));
  const lost = tabulate(sure, (cell) => cell.share * cell.regret);
  const left = plural(Math.ceil(sum(unsure.map(rowsOf)) - 1e-9), "row");
  const rest = (colSpan) => {
    const cell = element("td", "", `Not counted: ${left} that only the command can decide.`);
    return unsure.length ? [element("tr", "", Object.assign(cell, { colSpan }))] : [];
  };
  const outcomes = DATA.decisions.map((_, at) => outcomeRow(counts, volumes, at));
  fillTable(outcomeRows.parentNode, [...outcomes, ...rest(4)]);
  fillTable(sourceRows.parentNode, [...sourceTable(counts, lost, write), ...rest(5)]);
}

function drawSummary(costs, editedShares) {
  const shares = editedShares ?? FITTED_SHARES;
  const results = price(costs, shares);
  const [best] = results;
  const write = best.costInterval ? amountsLike(best.costInterval) : number;
  const show = (id, valueOf, writer, noteOf) => {
    // A range is the command's only if it is the same at best and at worst.
    const [note, other] = results.map(noteOf);
    showResult(id, results.map(valueOf), writer, note === other ? note : "");
  };
  const range = (x) => span(signedInterval(x.costInterval), write);
  show(DATA.stale ? "live-kept" : "live-cost", (x) => signed(x.cost), write, range);
  if (!DATA.stale) {
    const rival = best.single === null ? "" : quoted(DATA.decisions[best.single]);
    show("live-baseline", (x) => signed(x.baseline), write, () => rival);
    show("live-savings", (x) => x.savings, percent, (x) => span(x.savingsInterval, percent));
    showTables(best, shares, write);
  }
  byId("bounded").hidden = ![...document.querySelectorAll("#result data")].some((x) =>
    x.textContent.includes(" to "),
  );
  let advice = "";
  if (showRules) {
    const { nodes, changed, refit } = showRules(costs, shares);
    advice = showRefit(refit);
    const note = `${whole(changed[0])} changed`;
    if (DATA.exact) show("live-rules", () => nodes.length, whole, () => note);
  }
  for (const cell of document.querySelectorAll("#result .unset")) {
    cell.textContent = "run the command";
  }
  return verdict(results, write) + advice;
}

function restoreSummary() {
  restoreTables();
  showRefit(0);
  byId("bounded").hidden = true;
  if (showRules) showRules();
}

restoreSummary();
startEditor(drawSummary, restoreSummary);
// A dry run has the browser compile the pricing, so that the first edit is as quick as the rest.
setTimeout(() => price(DATA.costs, FITTED_SHARES));
