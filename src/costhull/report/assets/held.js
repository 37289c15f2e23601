// The decisions that the measured rows may get under an edit. `_held.py` says what a place is.

// Returns the decisions that may be the cheapest for chances, by class, between `low` and `high`.
function possibleDecisions([low, high], costs, weights) {
  const decisions = [...costs[0].keys()];
  const mayBeat = (one, other) => {
    let [gap, size] = [0, 0];
    for (let a = 0; a < costs.length; a++) {
      const [row, weight] = [costs[a], weights ? weights[a] : 1];
      const extra = weight * (row[one] - row[other]);
      gap += extra * (extra > 0 ? low[a] : high[a]);
      size += weight * high[a] * (Math.abs(row[one]) + Math.abs(row[other]));
    }
    return gap <= TOLERANCE * size;
  };
  return decisions.filter((one) => decisions.every((other) => mayBeat(one, other)));
}

// Calls `take(kind, weight, decisions)` for the rows of each place and kind. `shares` are null if
// the command would be given none, and so leave the chances as they are.
function followEdit(held, kinds, costs, shares, take) {
  held.read ??= held.trees.map(readTree);
  const decided = held.read.flatMap((tree) => [...label(tree, costs, shares).decision]);
  const possible = held.places.map((place) => {
    if (place === null) return [...costs[0].keys()];
    if (typeof place === "number") return [place];
    if (Array.isArray(place)) return [...new Set(place.map((leaf) => decided[leaf]))];
    return possibleDecisions(shares ? place.even : place.own, costs, shares);
  });
  const { counts } = held;
  for (let at = 0, cell = 0; at < counts.length; at += 2) {
    cell += counts[at];
    take(cell % kinds, counts[at + 1], possible[Math.floor(cell / kinds)]);
  }
}

// Returns the cheapest and the dearest of some decisions, given a class's costs.
function extremes(decisions, row) {
  const sorted = decisions.toSorted((one, other) => row[one] - row[other]);
  return [sorted[0], sorted.at(-1)];
}

const between = (values, write) =>
  [...new Set(values.toSorted((one, other) => one - other).map((x) => write(x)))].join(" to ");

// A figure that is known to lie between two values, which are mostly the same.
function boundedFigure(values, write) {
  const shown = figure((values[0] + values[1]) / 2, between(values, write));
  Object.assign(shown.dataset, { low: Math.min(...values), high: Math.max(...values) });
  return shown;
}
