// What some costs come to on the held-out rows, each decided by a model that had not seen it.

const MODEL = DATA.tree && readTree(DATA.tree);

const WIDTH = DATA.current ? DATA.decisions.length : 1;
const SIZE = DATA.classes.length * WIDTH;

// Returns the rows of each class, decision and decision of the policy in use, at best and at worst.
// Those that may get one of several decisions are not `sure`.
function heldOutCells(costs, shares) {
  const sides = [new Map(), new Map()];
  followEdit(DATA.held, SIZE, costs, shares, (kind, rows, possible) => {
    const [actual, current, sure] = [Math.floor(kind / WIDTH), kind % WIDTH, possible.length === 1];
    extremes(possible, costs[actual]).forEach((decided, side) => {
      const key = 2 * (decided * SIZE + kind) + sure;
      if (!sides[side].has(key)) sides[side].set(key, { actual, decided, current, sure, rows: 0 });
      sides[side].get(key).rows += rows;
    });
  });
  return sides.map((side) => [...side.values()]);
}

// Returns the results at best and at worst. `shares` are those in use, or null if they are those of
// the measured rows.
function price(costs, shares) {
  const [best, worst] = heldOutCells(costs, shares);
  const first = priceCells(best, costs, shares);
  return [first, best.every((cell) => cell.sure) ? first : priceCells(worst, costs, shares)];
}

function priceCells(cells, costs, shares) {
  const sample = { cells, shares: shares ?? [1], stratumOf: (cell) => (shares ? cell.actual : 0) };
  const { pull } = strata(
    sample,
    cells.map(() => 0),
  );
  const floors = costs.map((row) => Math.min(...row));
  const regrets = costs.map((row, actual) => row.map((cost) => cost - floors[actual]));
  for (const cell of cells) {
    cell.share = cell.rows * pull[sample.stratumOf(cell)];
    cell.regret = regrets[cell.actual][cell.decided];
  }
  const mean = (valueOf) => sum(cells.map((cell, at) => cell.share * valueOf(cell, at)));

  // An unseen row may get any decision that was made; if just one was, any class's cheapest too.
  const sensible = [...regrets[0].keys()].filter((k) => regrets.some((row) => row[k] === 0));
  function measure(policy) {
    const made = [...new Set(cells.map((cell) => cell[policy]))];
    const possible = made.length > 1 ? made : [...made, ...sensible];
    const options = regrets.map((row) => possible.map((k) => row[k]));
    const ends = options.map((row) => [Math.min(...row), Math.max(...row)]);
    return cells.map((cell) => [regrets[cell.actual][cell[policy]], ...ends[cell.actual]]);
  }
  const constants = DATA.allowed.map((k) => mean((cell) => regrets[cell.actual][k]));
  const single = DATA.current ? null : DATA.allowed[constants.indexOf(Math.min(...constants))];
  const always = (cell) => Array(3).fill(regrets[cell.actual][single]);
  const [ours, theirs] = [
    measure("decided"),
    DATA.current ? measure("current") : cells.map(always),
  ];

  const floor = mean((cell) => floors[cell.actual]);
  const [regret, rival] = [ours, theirs].map((values) => mean((_, at) => values[at][0]));
  const savings = rival > 0 ? 1 - regret / rival : regret > 0 ? NaN : 0;
  const result = { cells, single, savings, cost: floor + regret, baseline: floor + rival };
  [result.costInterval, result.savingsInterval] = [null, null];
  if (DATA.widening === null) return result;
  const charged = ours.map((values, at) => values.map((x) => x + floors[cells[at].actual]));
  result.costInterval = [lowerOf(sample, charged), upperOf(sample, charged)];
  if (rival > 0) {
    const [low, high] = ratioInterval(sample, ours, theirs, regret / rival);
    result.savingsInterval = [1 - high, 1 - low];
  }
  return result;
}
