// The table of rules and the tree, with what differs from the fitted decisions marked.

const SEVERAL = -2;

// Finds a labelling's rules. For each node: the rules at or below it, those of them that changed,
// the rules to its left, and the fitted decision that its changed leaves had, or -1.
function findRules(tree, { decision, chances }, fitted) {
  const { n, left, parent, rows, sizes } = tree;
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
  nodes.sort((one, other) => sizes[other] - sizes[one] || before[one] - before[other]);
  return { nodes, decision, chances, below, changed, before, was, moved };
}

const isFew = (tree, node) => tree.sizes[node] < 0;
const conditionAt = (tree, node) => tree.texts[tree.textOf[node]];

// A node's text holds all that its path asks of one column, so the last for each column counts.
function conditions(tree, node) {
  const path = [];
  for (let at = node; at > 0; at = tree.parent[at]) path.push(at);
  const byColumn = new Map(path.reverse().map((at) => [tree.columns[(at - 1) >> 1], at]));
  return [...byColumn.values()].map((at) => conditionAt(tree, at));
}

function changeTag(tree, { was, moved }, node) {
  if (was[node] === -1) return [];
  const before = was[node] === SEVERAL ? "several others" : quoted(DATA.decisions[was[node]]);
  const share = moved[node] / tree.rows[node];
  const few = isFew(tree, node) || moved[node] < DATA.limits.few;
  const part = share < 1 - 1e-9 ? `${few ? "part" : percent(share)} of it ` : "";
  return [" ", element("span", "tag", `${part}was ${before}`)];
}

function ruleRow(tree, rules, node, position) {
  const joined = conditions(tree, node).flatMap((text, at) =>
    at
      ? [" ", element("span", "", element("i", "", "and"), ` ${text}`)]
      : element("span", "", text),
  );
  const likeliest = rules
    .chances(node)
    .map((share, a) => [share, DATA.classes[tree.classes[a]]])
    .filter(([share]) => share >= 0.005)
    .sort((one, other) => other[0] - one[0])
    .slice(0, DATA.limits.mix)
    .flatMap(([share, name]) => [element("span", "", `${percent(share)} ${quoted(name)}`), " "]);
  const share = element("small", "", percent(tree.sizes[node] / tree.sizes[0]));
  const few = isFew(tree, node);
  const size = few ? [`under ${DATA.limits.few}`] : [whole(tree.sizes[node]), share];
  const row = element(
    "tr",
    position < DATA.limits.firstRules ? "" : "later",
    rowHeader("number", String(rules.before[node] + 1)),
    element("td", "when", ...(joined.length ? joined : ["always"])),
    element("td", "then", decisionLabel(rules.decision[node]), ...changeTag(tree, rules, node)),
    element("td", "number rows", ...size),
    element("td", "mix", ...(few ? [] : likeliest)),
  );
  row.classList.toggle("changed", rules.changed[node] > 0);
  return row;
}

function showRuleTable(tree, rules) {
  const only = byId("only-changed").checked && rules.changed[0] > 0;
  const nodes = only ? rules.nodes.filter((node) => rules.changed[node]) : rules.nodes;
  const listed = nodes.slice(0, DATA.limits.rules);
  const drawn = byId("all-rules").checked ? listed : listed.slice(0, DATA.limits.firstRules);
  byId("rule-table").tBodies[0].replaceChildren(
    ...drawn.map((node, at) => ruleRow(tree, rules, node, at)),
  );
  byId("more-rules").hidden = nodes.length <= DATA.limits.firstRules;
  const which = listed.length === nodes.length ? "all" : "the largest";
  byId("all-rules-text").textContent = `Show ${which} ${listed.length} rules`;
}

// Only the branches that are open are drawn. `opened` remembers what the reader has done.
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
  const details = element("details", "", element("summary", "", ...line), list);
  const fill = () => {
    if (!details.open || list.firstChild) return;
    const children = [tree.left[node], tree.left[node] + 1];
    list.append(...children.map((child) => branch(tree, rules, opened, child, depth + 1)));
  };
  details.open = opened.get(node) ?? (tree.rows[node] >= 0.2 * tree.rows[0] && depth < 4);
  details.addEventListener("toggle", () => {
    opened.set(node, details.open);
    fill();
  });
  fill();
  return element("li", "", details);
}

// Returns a function that shows the rules under some costs and shares, or without any the fitted
// ones, and returns them.
function startRules(tree, fittedShares) {
  const asFitted = { ...label(tree, DATA.costs, fittedShares), decision: tree.fitted };
  const opened = new Map();
  let rules;
  for (const id of ["all-rules", "only-changed"]) {
    byId(id).addEventListener("change", () => showRuleTable(tree, rules));
  }
  return (costs, shares) => {
    rules = findRules(tree, costs ? label(tree, costs, shares) : asFitted, tree.fitted);
    const count = rules.changed[0];
    byId("changes").hidden = count === 0;
    byId("changes-text").textContent =
      `${plural(count, "rule")} changed, and with ${count === 1 ? "it" : "them"} the decision ` +
      `for ${percent(rules.moved[0] / tree.rows[0])} of the rows.`;
    showRuleTable(tree, rules);
    byId("tree").replaceChildren(branch(tree, rules, opened, 0, 0));
    return rules;
  };
}
