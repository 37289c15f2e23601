// Rules by decision, without the conditions that change nothing. This follows `Listing` and
// `Boxes` in costhull's tree package, and the tests hold the two together. A box maps each column
// to a test: a number between `low` and `high` passes it, as does a value whose bit is set.

const MOST_NUMBERS = 4;

function readTests({ texts, tests }) {
  const read = tests.map(([low, high, bits, ...wider], at) => ({
    text: texts[at],
    low: low ?? -Infinity,
    high: high ?? Infinity,
    bits: BigInt(`0x${bits}`),
    wider,
  }));
  for (const test of read) test.wider = test.wider.map((at) => read[at]);
  return read;
}

const areApart = (one, other) =>
  other !== undefined &&
  Math.max(one.low, other.low) >= Math.min(one.high, other.high) &&
  !(one.bits & other.bits);

const holds = (test, inner) =>
  inner !== undefined &&
  (inner.low >= inner.high || (test.low <= inner.low && inner.high <= test.high)) &&
  !(inner.bits & ~test.bits);

function covers(box, inner) {
  for (const [column, test] of box) if (!holds(test, inner.get(column))) return false;
  return true;
}

// Returns a function that marks the rules that no row can meet together with a column's test.
function apartAmong(rules) {
  const known = new Map();
  return (column, test) => {
    if (!known.has(test)) {
      known.set(test, Uint8Array.from(rules.map((x) => areApart(test, x.box.get(column)))));
    }
    return known.get(test);
  };
}

// Returns a box with as little asked as still keeps it clear of the rules at the `others`.
function widened(box, others, apartFrom) {
  const kept = new Map(box);
  // For each of the others, how many of the kept tests shut it out.
  const barriers = new Int32Array(others.length);
  const count = (apart, step) => {
    for (let at = 0; at < others.length; at++) barriers[at] += step * apart[others[at]];
  };
  for (const [column, test] of box) count(apartFrom(column, test), 1);
  for (const [column, test] of box) {
    count(apartFrom(column, test), -1);
    const rest = others.filter((_, at) => barriers[at] === 0);
    if (rest.length === 0) {
      kept.delete(column);
      continue;
    }
    const fitting = test.wider.find((x) => rest.every((at) => apartFrom(column, x)[at])) ?? test;
    kept.set(column, fitting);
    count(apartFrom(column, fitting), 1);
  }
  return kept;
}

const savingOf = (rules) => sum(rules.map((rule) => rule.saving));

function entriesOf(rules, shown) {
  const apartFrom = apartAmong(rules);
  let entries = [];
  for (const rule of shown) {
    const alike = entries.filter((x) => x.rules[0].decided === rule.decided);
    const host = alike.find((x) => covers(x.box, rule.box));
    if (host) {
      host.rules.push(rule);
      continue;
    }
    const others = [...rules.keys()].filter((at) => rules[at].decided !== rule.decided);
    const entry = { box: widened(rule.box, others, apartFrom), rules: [rule] };
    for (const other of alike) {
      if (other.rules.every((x) => covers(entry.box, x.box))) {
        entry.rules.push(...other.rules.splice(0));
      }
    }
    entries = [...entries, entry].filter((x) => x.rules.length);
  }
  return entries.sort((one, other) => savingOf(other.rules) - savingOf(one.rules));
}

// `rules` are from left to right, each with what its rows would be `paid` under each decision.
function listingOf(rules, most) {
  const rows = new Map();
  for (const { decided, size } of rules) rows.set(decided, (rows.get(decided) ?? 0) + size);
  const usual = [...rows.keys()].find((k) => rows.get(k) === Math.max(...rows.values()));
  for (const rule of rules) rule.saving = rule.paid[usual] - rule.paid[rule.decided];
  const ranked = rules.filter((x) => x.decided !== usual).sort((x, y) => y.saving - x.saving);
  const groups = new Map();
  for (const entry of entriesOf(rules, ranked.slice(0, most))) {
    const { decided } = entry.rules[0];
    groups.set(decided, [...(groups.get(decided) ?? []), entry]);
  }
  const worth = (entries) => savingOf(entries.flatMap((x) => x.rules));
  return {
    groups: [...groups.values()].sort((one, other) => worth(other) - worth(one)),
    hidden: ranked.slice(most),
    otherwise: rules.filter((x) => x.decided === usual),
  };
}

function entryName(rules) {
  if (rules.length > MOST_NUMBERS) return plural(rules.length, "rule");
  const numbers = rules.map((x) => x.number).sort((one, other) => one - other);
  return `rule${rules.length > 1 ? "s" : ""} ${numbers.join(", ")}`;
}
