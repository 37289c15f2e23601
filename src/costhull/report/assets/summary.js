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

function showResult(id, value, text, note) {
  byId(id).classList.remove("unset");
  byId(id).replaceChildren(figure(value, text), element("small", "", note));
}

function verdict({ cost, baseline, savings, savingsInterval, single }, write, refit) {
  const amount = outcome(cost, (x) => (DATA.pooled ? "about " : "") + write(x), "");
  if (DATA.stale) {
    const again = "The command would decide again, so run it to see what can be had.";
    return `With your edits, today’s decisions would ${amount} a row. ${again}`;
  }
  if (DATA.rough) {
    const why = "That can be far off, as many rows lie in leaves too small for this page";
    return `With your edits, the decisions ${amount} a row. ${why}: run the command.`;
  }
  const rival =
    single === null ? "the current policy" : `always deciding ${quoted(DATA.decisions[single])}`;
  const start = `With your edits, the decisions ${amount} a row`;
  if (Math.abs(savings) < 1e-12) return `${start}, the same as ${rival}.${refit}`;
  const bare = Number.isNaN(savings) || SAY.gains;
  const gap = bare ? write(Math.abs(cost - baseline)) : percent(Math.abs(savings));
  const unsure = savingsInterval !== null && savingsInterval[0] <= 0 && savingsInterval[1] >= 0;
  const side = savings > 0 ? "better" : "worse";
  return `${start}: ${gap} ${side} than ${rival}${unsure ? ", which could be chance" : ""}.${refit}`;
}

// Says what fitting again would bring: how much if the tree can tell, and only if that is much.
function showRefit(share) {
  byId("refit").hidden = !share;
  if (!DATA.outlook) {
    return DATA.regrown ? " Fitting again would choose other splits, and may do better." : "";
  }
  const worth = ["would lose about ", figure(share, percent(share)), " less to mistakes."];
  const start = `These rules were found for other ${SAY.cells} or shares. Fitting again under yours `;
  byId("refit").replaceChildren(...(share ? [start, ...worth] : []));
  return share ? ` Fitting again would lose about ${percent(share)} less to mistakes.` : "";
}

function drawSummary(costs, editedShares) {
  const shares = editedShares ?? FITTED_SHARES;
  const result = price(costs, shares);
  const { cells, cost, baseline, savings, single } = result;
  const write = result.costInterval ? amountsLike(result.costInterval) : number;
  const range = span(signedInterval(result.costInterval), write);
  showResult("live-cost", signed(cost), write(signed(cost)), range);
  // Decisions that were made for other costs are no match for a rival that has chosen afresh.
  if (DATA.stale) {
    for (const id of ["live-baseline", "live-savings"]) byId(id).textContent = "run the command";
  } else {
    const rival = single === null ? "" : quoted(DATA.decisions[single]);
    showResult("live-baseline", signed(baseline), write(signed(baseline)), rival);
    showResult("live-savings", savings, percent(savings), span(result.savingsInterval, percent));
  }
  let advice = "";
  if (showRules) {
    const { nodes, changed, refit } = showRules(costs, shares);
    advice = showRefit(DATA.rough ? 0 : refit);
    showResult("live-rules", nodes.length, whole(nodes.length), `${whole(changed[0])} changed`);
  }
  const total = sum(cells.map((cell) => cell.rows));
  const counts = tabulate(cells, (cell) => (shares ? cell.share * total : cell.rows));
  const volumes = tabulate(cells, (cell) => cell.share);
  const lost = tabulate(cells, (cell) => cell.share * cell.regret);
  const outcomes = DATA.decisions.map((_, at) => outcomeRow(counts, volumes, at));
  fillTable(outcomeRows.parentNode, outcomes);
  fillTable(sourceRows.parentNode, sourceTable(counts, lost, write));
  return verdict(result, write, advice);
}

function restoreSummary() {
  restoreTables();
  showRefit(0);
  if (showRules) showRules();
}

restoreSummary();
startEditor(drawSummary, restoreSummary);
// A dry run has the browser compile the pricing, so that the first edit is as quick as the rest.
setTimeout(() => price(DATA.costs, FITTED_SHARES));
