// What each contestant would cost under an edit, as the command would work it out. Each cost is
// [least, most]: rows are known only in bands, and one near a cut-off could go either way.

const rankingRows = byId("ranking").tBodies[0];

// `shares` are null if the command would be given none, and leave the chances as they are. The
// decisions are made for these costs and shares, and paid for at the `actual` ones.
function boundsOf(entry, costs, shares, actual = { costs }) {
  const inUse = shares ?? DATA.shares;
  const paid = (cellOf) => dot(actual.shares ?? inUse, actual.costs.map(cellOf));
  if (entry.redone) return null;
  if (entry.rates) return Array(2).fill(paid((row, a) => dot(row, entry.rates[a])));
  if (entry.single) {
    const each = DATA.decisions.map((_, k) => sum(costs.map((row, a) => inUse[a] * row[k])));
    const best = each.indexOf(Math.min(...each));
    return Array(2).fill(paid((row) => row[best]));
  }
  const sums = DATA.classes.map(() => [0, 0, 0]);
  followEdit(entry.held, sums.length, costs, shares, (a, weight, possible) => {
    const ends = extremes(possible, actual.costs[a]).map((k) => actual.costs[a][k]);
    [...ends, 1].forEach((value, at) => (sums[a][at] += weight * value));
  });
  return [0, 1].map((end) => paid((_, a) => sums[a][end] / (sums[a][2] || 1)));
}

function rankingRow({ name, given, bounds }, write) {
  const now = bounds
    ? element("td", "number", boundedFigure(bounds.map(signed), write))
    : element("td", "number unset wraps", "run the command");
  return element("tr", "", rowHeader("", name), element("td", "number", given), now);
}

// Returns the entries from the cheapest, if it is certain which that is, and a sentence.
function rank(entries, write) {
  const unknown = entries.find((x) => !x.bounds);
  const rerun = `Download the ${SAY.cells} and run the command.`;
  if (unknown) {
    return [
      null,
      `This page cannot rank your edits, as ${unknown.cited} ${unknown.redone}. ${rerun}`,
    ];
  }
  const ranked = entries.toSorted((one, other) => sum(one.bounds) - sum(other.bounds));
  const [first] = ranked;
  const slack = TOLERANCE * Math.max(...entries.flatMap((x) => x.bounds.map(Math.abs)));
  const near = ranked.filter((x) => x === first || x.bounds[0] <= first.bounds[1] + slack);
  const exact = ({ bounds }) => bounds[1] - bounds[0] <= slack;
  const names = near
    .slice(0, 3)
    .map((x) => x.cited)
    .concat(near.length > 3 ? "others" : [])
    .join(" and ");
  if (!near.every((x) => x.original === first.original) && !near.every(exact)) {
    return [null, `This page cannot rank your edits, as ${names} come too close for it. ${rerun}`];
  }
  const ranged = first.averaged !== null;
  const start = `With your edits${ranged ? ", and each range at its middle" : ""}, ${names}`;
  // The command goes by the average over the ranges, which lies above their middle.
  const [leader] = ranged ? ranked.toSorted((x, y) => sum(x.averaged) - sum(y.averaged)) : near;
  const but = near.includes(leader) ? "" : ` Over the whole ranges, ${leader.cited} looks better.`;
  const best = `${near.length > 1 ? "tie as" : "is"} the ${SAY.best} on these rows`;
  const amount = `${say("a cost", "a profit")} of ${between(first.bounds.map(signed), write)} a row`;
  return [ranked, `${start} ${best}, at ${amount}.${but} The command says how sure that is.`];
}

function drawRanking(costs, edited, averages) {
  const shares = edited ?? (DATA.assumed ? DATA.shares : null);
  const entries = DATA.entries.map((x) => ({
    ...x,
    bounds: boundsOf(x, costs, shares),
    averaged: averages && boundsOf(x, costs, shares, averages),
  }));
  const sizes = entries
    .flatMap((x) => x.bounds ?? [])
    .map(Math.abs)
    .filter(Boolean);
  const write = amountsLike([0, sizes.length ? Math.min(...sizes) / 10 : 0]);
  const [ranked, sentence] = rank(entries, write);
  const shown = (ranked ?? entries).slice(0, DATA.mostRanked);
  rankingRows.replaceChildren(...shown.map((x) => rankingRow(x, write)));
  byId("unranked").hidden = ranked !== null;
  byId("ranking-order").hidden = ranked === null;
  return sentence;
}

const restoreRanking = keepFitted([rankingRows]);
startEditor(drawRanking, () => {
  restoreRanking();
  [byId("unranked").hidden, byId("ranking-order").hidden] = [true, false];
});
