// Repricing several contestants' fixed decisions. One without rates is the best single decision.

const rankingRows = byId("ranking").tBodies[0];
const MOST_RANKED = rankingRows.rows.length;

function repriced(rates, costs, shares) {
  if (rates)
    return dot(
      shares,
      rates.map((row, actual) => dot(row, costs[actual])),
    );
  return Math.min(
    ...DATA.decisions.map((_, k) =>
      dot(
        shares,
        costs.map((row) => row[k]),
      ),
    ),
  );
}

function drawRanking(costs, shares) {
  const entries = DATA.entries
    .map((entry) => ({ ...entry, cost: repriced(entry.rates, costs, shares ?? DATA.shares) }))
    .sort((one, other) => one.cost - other.cost);
  const [{ name, cost: least }] = entries;
  const write = amountsLike([0, (Math.abs(least) || Math.abs(entries.at(-1).cost)) / 10]);
  const row = ({ name, given, cost }) =>
    element(
      "tr",
      "",
      rowHeader("", name),
      element("td", "number", given),
      element("td", "number", figure(cost, write(cost))),
    );
  rankingRows.replaceChildren(...entries.slice(0, MOST_RANKED).map(row));
  return `With your edits, ${quoted(name)} is the cheapest on these rows, at ${write(least)} a row.`;
}

startEditor(drawRanking, keepFitted([rankingRows]));
