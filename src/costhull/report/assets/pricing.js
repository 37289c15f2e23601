// What some costs come to on the held-out rows, each decided by a model that had not seen it.

const MODEL = DATA.tree && readTree(DATA.tree);

const WIDTH = DATA.current ? DATA.decisions.length : 1;
const SIZE = DATA.classes.length * WIDTH;

// The `fixed` rows are counted by decision, and the others by leaf.
const FOLDS = [
  { tree: null, held: DATA.fixed },
  ...DATA.folds.map(({ tree, held }) => ({ tree: readTree(tree), held })),
];

// Returns the rows of each class, decision, and decision of the policy in use.
function heldOutCells(costs, shares) {
  const d = DATA.decisions.length;
  const rows = new Float64Array(SIZE * d);
  for (const { tree, held } of FOLDS) {
    const decision = tree && label(tree, costs, shares).decision;
    unpack(held, (cell, weight) => {
      const place = Math.floor(cell / SIZE);
      rows[(cell % SIZE) * d + (decision ? decision[place] : place)] += weight;
    });
  }
  const cells = [];
  rows.forEach((count, at) => {
    const [rest, decided] = [Math.floor(at / d), at % d];
    const [actual, current] = [Math.floor(rest / WIDTH), rest % WIDTH];
    if (count > 0) cells.push({ actual, decided, current, rows: count });
  });
  return cells;
}

// `shares` are those in use, or null if they are those of the measured rows.
function price(costs, shares) {
  const cells = heldOutCells(costs, shares);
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
