// The rules as a list, a table and a tree, with what differs from the fitted decisions marked.

const SEVERAL = -2;

// Finds a labelling's rules. For each node: the rules at or below it, those of them that changed,
// the rules to its left, and the fitted decision that its changed leaves had, or -1.
function findRules(tree, { decision, chances, weights }, fitted) {
  const { n, left, parent, rows } = tree;
  const [below, changed, before] = [0, 0, 0].map(() => new Int32Array(n));
  const was = new Int32Array(n);
  const moved = new Float64Array(n);
  const nodes = [];
  for (let node = n - 1; node >= 0; node--) {
    const child = left[node];
    if (child < 0) {
      was[node] = decision[node] === fitted[node] ? -1 : fitted[node];
      moved[node] = was[node] < 0 ? 0 : rows[node];
    } else {
      const one = was[child];
      const other = was[child + 1];
      was[node] = one === -1 || one === other ? other : other === -1 ? one : SEVERAL;
      moved[node] = moved[child] + moved[child + 1];
    }
    const whole = decision[node] >= 0;
    below[node] = whole ? 1 : below[child] + below[child + 1];
    changed[node] = whole ? was[node] !== -1 : changed[child] + changed[child + 1];
    if (whole && (node === 0 || decision[parent[node]] < 0)) nodes.push(node);
  }
  for (let node = 0; node < n; node++) {
    if (decision[node] >= 0) continue;
    before[left[node]] = before[node];
    before[left[node] + 1] = before[node] + below[left[node]];
  }
  nodes.sort((one, other) => before[one] - before[other]);
  return { nodes, decision, chances, weights, below, changed, before, was, moved };
}

const isFew = (tree, node) => tree.sizes[node] < 0;
const conditionAt = (tree, node) => tree.texts[tree.textOf[node]];

// A node's text holds all that its path asks of one column, so the last for each column counts.
function boxAt(tree, node) {
  const path = [];
  for (let at = node; at > 0; at = tree.parent[at]) path.push(at);
  const test = (at) => [tree.columns[(at - 1) >> 1], tree.read[tree.textOf[at]]];
  return new Map(path.reverse().map(test));
}

// Describes each rule, from left to right. `paid` is what its rows lose under each decision.
function describeRules(tree, rules, costs, regrets) {
  return rules.nodes.map((node, at) => {
    const [decided, few] = [rules.decision[node], isFew(tree, node)];
    const chances = rules.chances(node);
    return {
      node,
      decided,
      few,
      chances,
      number: at + 1,
      box: boxAt(tree, node),
      size: few ? tree.rows[node] : tree.sizes[node],
      cost: sum(chances.map((share, a) => share * costs[tree.classes[a]][decided])),
      paid: regrets(tree.mass.subarray(node * tree.c, (node + 1) * tree.c)),
      changed: rules.changed[node] > 0,
    };
  });
}

function conditions(box, opener) {
  const parts = [...box.values()].flatMap(({ text }, at) => {
    const word = at ? "and" : opener;
    const part = element("span", "", ...(word ? [element("i", "", word), " "] : []), text);
    return at ? [" ", part] : part;
  });
  return element("p", "when", ...(parts.length ? parts : ["always"]));
}

function changeTag(tree, { was, moved }, node) {
  if (was[node] === -1) return [];
  const before = was[node] === SEVERAL ? "several others" : quoted(DATA.decisions[was[node]]);
  const share = moved[node] / tree.rows[node];
  const few = isFew(tree, node) || moved[node] < DATA.limits.few;
  const part = share < 1 - 1e-9 ? `${few ? "part" : percent(share)} of it ` : "";
  return [" ", element("span", "tag", `${part}was ${before}`)];
}

function ruleRow(tree, rules, rule, lost) {
  const { node, few, size } = rule;
  const likeliest = rule.chances
    .map((share, a) => [share, DATA.classes[tree.classes[a]]])
    .filter(([share]) => !few && share >= 0.005)
    .sort((one, other) => other[0] - one[0])
    .slice(0, DATA.limits.mix)
    .flatMap(([share, name]) => [element("span", "", `${percent(share)} ${quoted(name)}`), " "]);
  const share = element("small", "", percent(size / tree.sizes[0]));
  return element(
    "tr",
    rule.changed ? "changed" : "",
    rowHeader("number", String(rule.number)),
    element("td", "", conditions(rule.box), element("p", "mix", ...likeliest)),
    element("td", "then", decisionLabel(rule.decided), ...changeTag(tree, rules, node)),
    element("td", "number rows", ...(few ? [`under ${DATA.limits.few}`] : [whole(size), share])),
    element("td", "number cost", ...(few ? [] : [number(signed(rule.cost), 3)])),
    element("td", "number", ...(few ? [] : [percent(lost, 1)])),
  );
}

function showRuleTable(tree, rules, described) {
  const only = byId("only-changed").checked && rules.changed[0] > 0;
  const total = sum(described.map((x) => x.paid[x.decided])) || 1;
  const records = described
    .filter((rule) => !only || rule.changed)
    .map((rule) => {
      const [name, lost] = [DATA.decisions[rule.decided], rule.paid[rule.decided] / total];
      const figures = [rule.size, signed(rule.cost), lost].map((x) => (rule.few ? null : x));
      const tests = () => [...rule.box.values()].map((x) => x.text).join(" and ");
      return {
        keys: [rule.number, null, name, ...figures],
        text: () => `${rule.number} ${tests()} ${name}`,
        row: () => ruleRow(tree, rules, rule, lost),
      };
    });
  TABLES.get("rule-table")(records, DATA.limits.rules);
}

// As on the fitted page, a rule of a few rows has no part in an entry's cost.
function facts(some) {
  const known = some.filter((x) => !x.few);
  const rowsOf = (rules) => sum(rules.map((x) => x.size));
  const cost = signed(sum(known.map((x) => x.cost * x.size)) / rowsOf(known));
  const texts = known.length
    ? [plural(Math.round(rowsOf(some)), "row"), `${say("cost", "profit")} ${number(cost, 3)} a row`]
    : [`under ${DATA.limits.few} rows`, ""];
  const [size, amount, name] = [...texts, entryName(some)].map((x) => element("span", "", x));
  return element("p", "facts", size, " ", amount, " ", name);
}

function listedRules(tree, rules, described) {
  const { groups, hidden, otherwise } = listingOf(described, DATA.limits.listed);
  const line = (tag, className, first, some) => {
    const changed = some.filter((x) => x.changed).length;
    if (some.length === 1) first.append(...changeTag(tree, rules, some[0].node));
    else if (changed) first.append(" ", element("span", "tag", `${whole(changed)} changed`));
    const made = element(tag, className, first, facts(some));
    made.classList.toggle("changed", changed > 0);
    return made;
  };
  const parts = groups.flatMap((entries) => [
    element("h3", "", "Decide ", decisionLabel(entries[0].rules[0].decided)),
    element("ul", "", ...entries.map((x) => line("li", "", conditions(x.box, "if"), x.rules))),
  ]);
  if (hidden.length) {
    const share = percent(sum(hidden.map((x) => x.size)) / tree.sizes[0]);
    const text = `Not shown: ${plural(hidden.length, "more rule")}, for ${share} of the rows.`;
    parts.push(element("p", "omitted", text));
  }
  const words = `${parts.length ? "Otherwise" : "Always"} decide `;
  const heading = element("h3", "", words, decisionLabel(otherwise[0].decided));
  return [...parts, line("div", "otherwise", heading, otherwise)];
}

// Only the branches that are open are drawn. `opened` remembers what the reader has done, and is
// null on paper, where all are open that fit.
function branch(tree, rules, opened, node, depth) {
  const size = isFew(tree, node) ? `under ${DATA.limits.few} rows` : plural(tree.sizes[node], "row");
  const line = [element("span", "test", conditionAt(tree, node)), " "];
  if (rules.decision[node] >= 0) {
    line.push(element("span", "note", size), " ", decisionLabel(rules.decision[node]), " ");
    line.push(element("span", "note", `rule ${rules.before[node] + 1}`));
    return element("li", "", element("div", "", ...line, ...changeTag(tree, rules, node)));
  }
  line.push(element("span", "note", `${size}, ${plural(rules.below[node], "rule")}`));
  if (rules.changed[node])
    line.push(" ", element("span", "tag", `${whole(rules.changed[node])} changed`));
  const list = element("ul", "");
  const details = element("details", "lazy", element("summary", "", ...line), list);
  const fill = () => {
    if (!details.open || list.firstChild) return;
    const children = [tree.left[node], tree.left[node] + 1];
    list.append(...children.map((child) => branch(tree, rules, opened, child, depth + 1)));
  };
  const { listed, rules: most } = DATA.limits;
  const large = tree.rows[node] >= 0.2 * tree.rows[0] && depth < 4;
  details.open = opened
    ? (opened.get(node) ?? (large || rules.below[0] <= listed))
    : rules.below[0] <= most || tree.rows[node] >= (4 * tree.rows[0]) / most;
  details.addEventListener("toggle", () => {
    opened?.set(node, details.open);
    fill();
  });
  fill();
  return element("li", "", details);
}

// Returns a function that shows the rules under some costs and shares, or without any the fitted
// ones. That returns them, with what a new search would save.
function startRules(tree, fittedShares) {
  tree.read = readTests(tree);
  const asFitted = { ...label(tree, DATA.costs, fittedShares), decision: tree.fitted };
  const restoreList = keepFitted([byId("rule-list")]);
  const opened = new Map();
  let rules, described;
  const showTree = (known) => byId("tree").replaceChildren(branch(tree, rules, known, 0, 0));
  byId("only-changed").addEventListener("change", () => {
    byId("as-table").checked = true;
    showRuleTable(tree, rules, described);
  });
  addEventListener("beforeprint", () => showTree(null));
  addEventListener("afterprint", () => showTree(opened));
  return (edited, shares) => {
    const costs = edited ?? DATA.costs;
    rules = findRules(tree, edited ? label(tree, costs, shares) : asFitted, tree.fitted);
    const regrets = regretsOf(tree, costs, rules.weights);
    described = describeRules(tree, rules, costs, regrets);
    const count = rules.changed[0];
    byId("changes").hidden = count === 0;
    byId("changes-text").textContent =
      `${plural(count, "rule")} changed, and with ${count === 1 ? "it" : "them"} the decision ` +
      `for ${percent(rules.moved[0] / tree.rows[0])} of the rows.`;
    if (edited) byId("rule-list").replaceChildren(...listedRules(tree, rules, described));
    else restoreList();
    showRuleTable(tree, rules, described);
    showTree(opened);
    const regret = sum(described.map((x) => Math.min(...x.paid))) / tree.rows[0];
    return { ...rules, refit: refitSaving(regret, regrets) };
  };
}
