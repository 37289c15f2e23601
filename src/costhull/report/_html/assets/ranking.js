// Repricing several contestants' fixed decisions. One without rates is the best single decision.

const rankingRows = byId("ranking").tBodies[0];
const MOST_RANKED = rankingRows.rows.length;

function repriced(rates, costs, shares) {
  if (rates) return dot(shares, rates.map((row, actual) => dot(row, costs[actual])));
  return Math.min(...DATA.decisions.map((_, k) => dot(shares, costs.map((row) => row[k]))));
}

function drawRanking(costs, shares) {
  const entries = DATA.entries
    .map((entry) => ({ ...entry, cost: repriced(entry.rates, costs, shares ?? DATA.shares) }))
    .sort((one, other) => one.cost - other.cost);
  const row = ({ name, fitted, cost }) =>
    element(
      "tr",
      "",
      rowHeader("", name),
      element("td", "number", number(fitted)),
      element("td", "number", figure(cost, number(cost))),
    );
  rankingRows.replaceChildren(...entries.slice(0, MOST_RANKED).map(row));
  const [{ name, cost }] = entries;
  return `With your edits, ${quoted(name)} is the cheapest on these rows, at ${number(cost)} a row.`;
}

startEditor(drawRanking, keepFitted([rankingRows]));
