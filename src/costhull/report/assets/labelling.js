// A tree's decisions under any costs. This follows costhull's tree and decisions packages step
// for step, and the tests hold the two together. Nodes are numbered level by level, so a parent
// always comes before its children, and an array by node and class is flat.

const TOLERANCE = 1e-12;

// A leaf is its rows by class. A rule of a few rows is only its decision: it takes an even part of
// that decision's pool, or if there is none it keeps the decision under all costs.
function readTree(given) {
  const { splits, classes, leaves, pools } = given;
  const [n, c] = [splits.length, classes.length];
  const left = new Int32Array(n).fill(-1);
  const parent = new Int32Array(n).fill(-1);
  for (let node = 0, child = 1; node < n; node++) {
    if (splits[node] === "0") continue;
    left[node] = child;
    parent[child++] = parent[child++] = node;
  }
  const mass = new Float64Array(n * c);
  const tree = { ...given, n, c, left, parent, mass, kept: new Int32Array(n).fill(-1) };
  const members = {};
  for (const leaf of leaves) if (!Array.isArray(leaf)) members[leaf] = (members[leaf] ?? 0) + 1;
  for (let node = 0, at = 0; node < n; node++) {
    if (left[node] >= 0) continue;
    const leaf = leaves[at++];
    const rows = Array.isArray(leaf) ? leaf : pools[leaf]?.map((x) => x / members[leaf]);
    if (rows) mass.set(rows, node * c);
    else tree.kept[node] = leaf;
  }
  sumUp(tree, mass);
  tree.rows = Float64Array.from(left, (_, node) => sum(mass.subarray(node * c, node * c + c)));
  return tree;
}

// Gives every split the sum of its children's values, in place.
function sumUp({ n, c, left }, values) {
  for (let node = n - 1; node >= 0; node--) {
    for (let a = 0, child = left[node]; child >= 0 && a < c; a++) {
      values[node * c + a] = values[child * c + a] + values[child * c + c + a];
    }
  }
  return values;
}

// Scales values to sum 1, in place, and tells whether that was possible.
function normalise(values) {
  let total = 0;
  for (let a = 0; a < values.length; a++) total += values[a];
  for (let a = 0; total > 0 && a < values.length; a++) values[a] /= total;
  return total > 0;
}

// Fills `expected` with each decision's cost, and returns the least. `cells` is by decision.
function expectCosts(proba, cells, expected) {
  let least = Infinity;
  for (let k = 0, cell = 0; k < expected.length; k++) {
    let cost = 0;
    for (let a = 0; a < proba.length; a++) cost += proba[a] * cells[cell++];
    expected[k] = cost;
    if (cost < least) least = cost;
  }
  return least;
}

// A tie goes to the likeliest class, then to the most frequent one, then to the first decision.
function leastCost(proba, expected, cells, { classOf, classCounts }) {
  let best = 0;
  let largest = 0;
  let near = 0;
  for (let k = 0; k < expected.length; k++) {
    if (expected[k] < expected[best]) best = k;
    let added = 0;
    for (let a = 0; a < proba.length; a++) added += proba[a] * Math.abs(cells[k * proba.length + a]);
    largest = Math.max(largest, added);
  }
  const limit = expected[best] + TOLERANCE * largest;
  for (let k = 0; k < expected.length; k++) if (expected[k] <= limit) near++;
  if (near === 1) return best;
  let tied = [...expected.keys()].filter((k) => expected[k] <= limit);
  // A decision that is far dearer than the rest must not make them tie.
  const size = (k) => sum([...proba].map((p, a) => p * Math.abs(cells[k * proba.length + a])));
  const slack = (k) => TOLERANCE * Math.max(size(k), size(best));
  tied = tied.filter((k) => expected[k] <= expected[best] + slack(k));
  for (const by of [proba, classCounts]) {
    const merits = tied.map((k) => (classOf[k] >= 0 ? by[classOf[k]] : -1));
    const top = Math.max(...merits);
    tied = tied.filter((_, at) => merits[at] >= top - TOLERANCE * Math.abs(top));
  }
  return tied[0];
}

// Marks the nodes that become rules, so that regret plus a charge for each rule is least.
function simplify(tree, regret) {
  const { n, left, parent, minSaving, maxRules } = tree;
  let atLeaves = 0;
  for (let node = 0; node < n; node++) if (left[node] < 0) atLeaves += regret[node];
  const charge = Math.max(minSaving * atLeaves, 1e-12 * regret[0]);
  const loss = regret.slice();
  for (let node = 0; node < n; node++) loss[node] += charge;
  const best = loss.slice();
  const stop = new Uint8Array(n);
  for (let node = n - 1; node >= 0; node--) {
    const below = left[node] < 0 ? Infinity : best[left[node]] + best[left[node] + 1];
    stop[node] = best[node] <= below;
    best[node] = Math.min(best[node], below);
  }
  const covered = new Uint8Array(n);
  for (let node = 1; node < n; node++) {
    covered[node] = covered[parent[node]] || stop[parent[node]];
    if (covered[node]) stop[node] = 0;
  }
  return maxRules !== null && sum(stop) > maxRules ? bestOfSize(tree, loss, stop, covered) : stop;
}

// The knapsack over the tree: least[node][r] is the least loss with r + 1 rules.
function bestOfSize({ n, left, maxRules }, loss, ends, covered) {
  const least = new Array(n);
  for (let node = n - 1; node >= 0; node--) {
    if (covered[node]) continue;
    const table = (least[node] = [loss[node]]);
    if (ends[node]) continue;
    const [one, other] = [least[left[node]], least[left[node] + 1]];
    for (let i = 0; i < one.length; i++) {
      for (let j = 0; j < other.length && i + j + 1 < maxRules; j++) {
        table[i + j + 1] = Math.min(table[i + j + 1] ?? Infinity, one[i] + other[j]);
      }
    }
  }
  const stop = new Uint8Array(n);
  const pending = [[0, least[0].indexOf(least[0].reduce((x, y) => Math.min(x, y)))]];
  while (pending.length) {
    const [node, extra] = pending.pop();
    stop[node] = extra === 0;
    if (extra === 0) continue;
    const [one, other] = [least[left[node]], least[left[node] + 1]];
    const share = one.findIndex((x, i) => x + other[extra - 1 - i] === least[node][extra]);
    pending.push([left[node], share], [left[node] + 1, extra - 1 - share]);
  }
  return stop;
}

// Under the very terms that its rules were found for, a tree has those rules.
function isAsFound({ found, classes }, costs, priors) {
  const near = (x, y) => Math.abs(x - y) <= TOLERANCE * Math.abs(y);
  if (!found || !found.shares !== !priors) return false;
  const same = (a, at) =>
    costs[a].every((x, k) => near(x, found.costs[at][k])) &&
    (!priors || near(priors[at], found.shares[at]));
  return classes.every(same);
}

// Returns each leaf's decision, and that of each split whose leaves agree; else -1. `shares`
// are those in use, or null for the training rows'.
function label(tree, costs, shares) {
  const { n, c, left, parent, mass, classes, classCounts } = tree;
  const cells = Float64Array.from(costs[0].flatMap((_, k) => classes.map((a) => costs[a][k])));
  const expected = new Float64Array(costs[0].length);
  const priors = shares && classes.map((a) => shares[a]);
  const shifts = priors !== null && normalise(priors);
  const total = sum(classCounts);
  const weightOf = (count, a) => (!shifts ? 1 : count > 0 ? (priors[a] * total) / count : 0);
  const weights = Float64Array.from(classCounts, weightOf);
  const proba = new Float64Array(c);
  const load = (node) => {
    for (let a = 0; a < c; a++) proba[a] = mass[node * c + a] * weights[a];
  };

  let stop = null;
  if (isAsFound(tree, costs, priors)) {
    stop = [...tree.found.ends].map(Number);
  } else if (tree.minSaving > 0 || tree.maxRules !== null) {
    const floors = classes.map((a) => Math.min(...costs[a]));
    const regrets = cells.map((x, cell) => x - floors[cell % c]);
    const regret = new Float64Array(n);
    for (let node = 0; node < n; node++) {
      load(node);
      regret[node] = expectCosts(proba, regrets, expected);
    }
    stop = simplify(tree, regret);
  }

  const decision = new Int32Array(n).fill(-1);
  for (let node = 0; node < n; node++) {
    if (node > 0 && decision[parent[node]] >= 0) {
      decision[node] = decision[parent[node]];
    } else if (tree.kept[node] >= 0) {
      decision[node] = tree.kept[node];
    } else if (left[node] < 0 || stop?.[node]) {
      load(node);
      if (!normalise(proba)) proba.set(priors);
      expectCosts(proba, cells, expected);
      decision[node] = leastCost(proba, expected, cells, tree);
    }
  }
  for (let node = n - 1; node >= 0; node--) {
    const child = left[node];
    if (child >= 0) decision[node] = decision[child] === decision[child + 1] ? decision[child] : -1;
  }
  const chances = (node) => {
    load(node);
    normalise(proba);
    return [...proba];
  };
  return { decision, chances, weights };
}

// Returns a function that gives what some rows by class lose, beyond the least that they could,
// under each decision. `weights` bring the classes to the shares in use.
function regretsOf({ classes }, costs, weights) {
  const floors = classes.map((a) => Math.min(...costs[a]));
  const cells = costs[0].map((_, k) => classes.map((a, at) => (costs[a][k] - floors[at]) * weights[at]));
  return (mass) => cells.map((column) => dot(column, mass));
}

// The twin of `RuleModel.refit_saving`, given what the rules lose a row.
function refitSaving(regret, regrets) {
  if (!DATA.outlook || !regret) return 0;
  const { mass, excess, worth } = DATA.outlook;
  const share = 1 - (excess * sum(mass.map((group) => Math.min(...regrets(group))))) / regret;
  return share >= worth ? share : 0;
}
