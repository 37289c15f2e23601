// The 95% intervals of costhull's evaluation package, for rows that are independent and of equal
// weight. A sample is {cells, stratumOf, shares}; a measure is [value, least, most] for each cell.

const NORMAL = 1.959963984540054;

// Finds where an increasing function is 0.
function solve(rising, low, high) {
  for (let step = 0; step < 20; step++) {
    const middle = (low + high) / 2;
    if (rising(middle) > 0) high = middle;
    else low = middle;
  }
  return (low + high) / 2;
}

function logGamma(x) {
  if (x < 10) return logGamma(x + 1) - Math.log(x);
  const tail = 1 / (12 * x) - 1 / (360 * x ** 3) + 1 / (1260 * x ** 5);
  return (x - 0.5) * Math.log(x) - x + 0.5 * Math.log(2 * Math.PI) + tail;
}

// Returns the 97.5% point of a gamma distribution if `side` is 1, or the 2.5% point if it is -1.
function gammaPoint(shape, side) {
  // Wilson and Hilferty's cube is right to three digits of the spread from here on.
  if (shape > 50) return shape * (1 - 1 / (9 * shape) + (side * NORMAL) / (3 * shape ** 0.5)) ** 3;
  const scale = logGamma(shape + 1);
  const below = (x) => {
    let total = 1;
    for (let k = 1, term = 1; term > 1e-10 * total; k++) total += term *= x / (shape + k);
    return total * Math.exp(shape * Math.log(x) - x - scale);
  };
  return solve((x) => below(x) - (0.5 + 0.475 * side), 0, 2 * shape + 5);
}

function strata({ cells, stratumOf, shares }, values) {
  const [totals, sums] = [shares.map(() => 0), shares.map(() => 0)];
  cells.forEach((cell, at) => {
    totals[stratumOf(cell)] += cell.rows;
    sums[stratumOf(cell)] += cell.rows * values[at];
  });
  const means = sums.map((total, at) => total / (totals[at] || 1));
  const pull = shares.map((share, at) => share / (totals[at] || 1));
  return { means, pull, mean: dot(shares, means) };
}

// The upper limit of a mean, after adding the one unseen row that would raise it most.
function upperLimit(sample, values, most) {
  const { cells, stratumOf, shares } = sample;
  const seen = strata(sample, values);
  const ceiling = shares.map(() => Math.min(...most));
  let [like, furthest] = [0, -Infinity];
  cells.forEach((cell, at) => {
    const stratum = stratumOf(cell);
    const move = seen.pull[stratum] * (most[at] - seen.means[stratum]);
    if (move > furthest) [like, furthest] = [at, move];
    ceiling[stratum] = Math.max(ceiling[stratum], most[at]);
  });
  const [more, all] = [
    [...cells, { ...cells[like], rows: 1 }],
    [...values, most[like]],
  ];
  const { means, pull, mean } = strata({ ...sample, cells: more }, all);
  let [second, third] = [0, 0];
  more.forEach((cell, at) => {
    const stratum = stratumOf(cell);
    const each =
      pull[stratum] * (all[at] - means[stratum]) * (at < cells.length ? DATA.widening : 1);
    second += cell.rows * each * each;
    third += cell.rows * each * each * each;
  });
  const spread = Math.sqrt(second);
  const skew = (2 * third) / spread ** 3;
  const shape = 4 / skew ** 2;
  const point =
    Math.abs(skew) >= 1e-4 ? ((gammaPoint(shape, Math.sign(skew)) - shape) * skew) / 2 : NORMAL;
  return Math.max(seen.mean, Math.min(mean + spread * point, dot(shares, ceiling)));
}

const upperOf = (sample, measure) =>
  upperLimit(
    sample,
    measure.map((x) => x[0]),
    measure.map((x) => x[2]),
  );
const lowerOf = (sample, measure) =>
  -upperLimit(
    sample,
    measure.map((x) => -x[0]),
    measure.map((x) => -x[1]),
  );

// The interval of a ratio of two means, neither negative, by Fieller's method.
function ratioInterval(sample, top, bottom, ratio) {
  const gap = (times) =>
    top.map(([value, least, most], at) => {
      const other = bottom[at];
      return [value - times * other[0], least - times * other[2], most - times * other[1]];
    });
  const lower = (times) => -lowerOf(sample, gap(times));
  const upper = (times) => -upperOf(sample, gap(times));
  const low = lower(0) < 0 && lower(ratio) > 0 ? solve(lower, 0, ratio) : 0;
  if (upper(ratio) >= 0) return [low, ratio];
  let far = 2 * ratio + 1;
  for (; upper(far) < 0; far *= 8) if (far > 1e9) return [low, Infinity];
  return [low, solve(upper, ratio, far)];
}
