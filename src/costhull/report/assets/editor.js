// The cost matrix and the class shares as a form. A bad entry is marked, and counts as the value
// that its field had before the reader began to type in it. An entry is a pair, [low, high], with
// the reader's own signs; its ends differ if it is a range. The page's address keeps the entries.

const LARGEST_COST = 1e15;
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

function readEntry(text, takesRanges) {
  const ends = text.replaceAll("−", "-").split("..");
  if (ends.length > (takesRanges ? 2 : 1) || !ends.every((x) => NUMBER.test(x.trim()))) return null;
  return [Number(ends[0]), Number(ends.at(-1))];
}

// Each returns an entry, or what is wrong with the text.
function readCost(text) {
  const entry = readEntry(text, DATA.ranges.costs);
  const range = DATA.ranges.costs ? ", or a range such as 2..8" : "";
  if (!entry) return `write a number such as 1200, 2.5 or -10, without commas${range}`;
  if (entry[0] > entry[1]) return "put the lower end first";
  return entry.some((x) => Math.abs(x) > LARGEST_COST)
    ? "that is too large; use a larger unit"
    : entry;
}

function readShare(text) {
  const entry = readEntry(text.replace(/%(?=\s*(\.\.|$))/g, ""), DATA.ranges.shares);
  const range = DATA.ranges.shares ? ", or a range such as 1..5" : "";
  if (!entry?.every((x) => x >= 0 && x <= 100)) return `write a percentage from 0 to 100${range}`;
  return entry[0] > entry[1] ? "put the lower end first" : entry.map((x) => x / 100);
}

// A range stands at its middle, as in the command: by ratio, unless it reaches 0.
const middle = ([low, high]) => (low * high > 0 ? low * (high / low) ** 0.5 : (low + high) / 2);
const average = ([low, high]) =>
  low * high > 0 && low !== high ? (high - low) / Math.log(high / low) : (low + high) / 2;
const isRange = ([low, high]) => low !== high;
const spell = (entry, write = String) =>
  (isRange(entry) ? entry : [entry[0]]).map(write).join("..");
const spellShare = (share) => `${Number((100 * share).toPrecision(12))}%`;

// `typed` is [class, entry] pairs, the latest last. The other classes divide what is left in
// their fitted proportions; once none is left to do that, the earliest entry gives way.
function completeShares(typed, valueOf = middle) {
  const kept = typed.slice(typed.length >= DATA.present.length ? 1 : 0);
  const given = new Map(kept.map(([at, entry]) => [at, valueOf(entry)]));
  const left = 1 - sum([...given.values()]);
  if (left < -1e-9) return null;
  const free = DATA.present.filter((at) => !given.has(at));
  const total = sum(free.map((at) => DATA.shares[at]));
  const part = (at) => (total > 0 ? DATA.shares[at] / total : free.includes(at) / free.length);
  const shares = DATA.shares.map((_, at) => given.get(at) ?? (left < 1e-12 ? 0 : left * part(at)));
  return { typed: kept, shares };
}

// Returns the costs and shares on average over the command's draws, or null if there is no range.
function onAverage({ cells, typed }) {
  if (![...cells.flat(), ...typed.map(([, entry]) => entry)].some(isRange)) return null;
  const factor = average([1 / DATA.costFactor, DATA.costFactor]);
  const costs = cells.map((row) => row.map((x) => signed(average(x)) * (isRange(x) ? 1 : factor)));
  return { costs, shares: completeShares(typed, average)?.shares };
}

// It has a name of its own, so that it does not replace the file under which the model was fitted.
const FILE = `new-${SAY.cells}.csv`;

function download(cells) {
  const rows = cells.map((row, at) => [DATA.labels[at], ...row.map((x) => spell(x))].join(","));
  const file = new Blob([`${[DATA.header, ...rows].join("\n")}\n`], { type: "text/csv" });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = FILE;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}

// Double quotes serve every shell, where nothing within them could be expanded.
function shellWord(word) {
  if (/^[\w.=%+-]+$/.test(word)) return word;
  return /["$`\\!]/.test(word) ? `'${word.replaceAll("'", "'\\''")}'` : `"${word}"`;
}

// The options that give the command all that was edited. One class is left to take the rest. With
// the `prefix` "new-", the command fits as before, and then decides by the edits.
function options({ typed, shares }, prefix) {
  const words = [`--${prefix}costs`, FILE];
  if (SAY.gains && !prefix) words.push("--benefits");
  const add = (flag, values, ranges = new Map()) => {
    const rest = DATA.present.findLast((at) => !ranges.has(at));
    for (const at of DATA.present.filter((at) => at !== rest)) {
      const share = spell(ranges.get(at) ?? [values[at], values[at]], spellShare);
      words.push(flag, `${DATA.classes[at]}=${share}`);
    }
  };
  if (shares || DATA.assumed) {
    add(`--${prefix}priors`, shares ?? DATA.shares, new Map(typed.filter(([, entry]) => isRange(entry))));
    if (DATA.learntOn) add("--training-priors", DATA.learntOn);
  }
  return words.map(shellWord).join(" ");
}

function dearest(costs) {
  const cells = costs.flat();
  const at = cells.indexOf(Math.max(...cells));
  const width = DATA.decisions.length;
  const [decision, actual] = [DATA.decisions[at % width], DATA.classes[Math.floor(at / width)]];
  const cell = `deciding '${decision}' when it is '${actual}' ${outcome(cells[at], number)}`;
  return `The ${say("dearest", "worst")} case for one row: ${cell}.`;
}

// The address holds the entries and the page's id, so those of an earlier report are not applied.
function keepInAddress(entries) {
  const query = new URLSearchParams([["page", DATA.id], ...entries]);
  try {
    history.replaceState(null, "", entries.length ? `#${query}` : location.href.split("#")[0]);
  } catch {
    // A sandboxed frame has no address of its own, and Safari limits how often it may change.
  }
}

function keptInAddress() {
  const query = new URLSearchParams(location.hash.slice(1));
  return query.get("page") === DATA.id ? [...query] : [];
}

// The twin of `Editor.across`: a matrix that has grown too wide for paper is printed as a list.
function fitOnPaper(fields) {
  const widths = DATA.decisions.map(() => 3);
  for (const { input, isShare, column } of fields) {
    if (!isShare) widths[column] = Math.max(widths[column], input.value.length + 1);
  }
  const frame = byId("matrix").parentNode;
  frame.classList.toggle("packed", sum(widths) > Number(frame.dataset.room));
}

// `draw(costs, shares, averages)` shows an edit and returns a sentence about it; `shares` is null
// while they are as fitted. `restore()` shows the fitted results.
function startEditor(draw, restore) {
  const fields = [...document.querySelectorAll("#matrix input")].map((input) => {
    const [kind, row, column] = input.name.split("-");
    return { input, isShare: kind === "share", row: +row, column: +column, problem: null };
  });
  const fitted = { cells: DATA.cells, typed: DATA.shareRanges, shares: null };
  const restoreDearest = keepFitted([byId("dearest")]);
  let state = fitted;
  let beforeTyping = fitted;
  let typingIn = null;

  function withShare(typed, row, entry) {
    const completed = completeShares([...typed.filter(([at]) => at !== row), [row, entry]]);
    if (completed === null) return null;
    const ranges = ({ typed }) => String(typed.filter(([, entry]) => isRange(entry)).sort());
    const same = completed.shares.every((value, at) => Math.abs(value - DATA.shares[at]) < 1e-12);
    return same && ranges(completed) === ranges(fitted)
      ? { ...completed, shares: null }
      : completed;
  }

  // Returns `before` with a field's entry, or what is wrong with the entry.
  function entered({ input, isShare, row, column }, before) {
    let entry = isShare ? readShare(input.value) : readCost(input.value);
    if (typeof entry === "string") return entry;
    if (!isShare)
      return { ...before, cells: before.cells.with(row, before.cells[row].with(column, entry)) };
    // The field's first text is rounded, so typing it again means the fitted share.
    if (input.value.trim() === input.defaultValue) {
      entry = new Map(fitted.typed).get(row) ?? [DATA.shares[row], DATA.shares[row]];
    }
    const completed = withShare(before.typed, row, entry);
    if (completed === null) return "with your other entries, the shares would come to over 100%";
    return { ...before, ...completed };
  }

  function take(field) {
    const result = entered(field, beforeTyping);
    field.problem = typeof result === "string" ? result : null;
    state = field.problem ? beforeTyping : result;
    if (field.problem) return;
    // A share that did not fit beside the others may fit now.
    for (const other of fields.filter((x) => x.isShare && x.problem)) {
      const retried = entered(other, state);
      if (typeof retried === "string") continue;
      [other.problem, state] = [null, retried];
      beforeTyping = { ...beforeTyping, typed: retried.typed, shares: retried.shares };
    }
  }

  const isChanged = ({ isShare, row, column }) =>
    isShare
      ? state.shares !== null
      : String(state.cells[row][column]) !== String(DATA.cells[row][column]);

  function shareText({ input, row }) {
    const entry = new Map(state.typed).get(row);
    if (state.shares === null) return input.defaultValue;
    const exact = entry && (isRange(entry) || entry[0] !== DATA.shares[row]);
    return exact ? spell(entry, spellShare).replaceAll("%", "") : number(100 * state.shares[row]);
  }

  function showField(field) {
    const { input, isShare, problem } = field;
    input.classList.toggle("changed", isChanged(field));
    if (Boolean(problem) !== input.hasAttribute("aria-invalid")) {
      for (const [name, value] of [
        ["aria-invalid", "true"],
        ["aria-describedby", "problem"],
      ]) {
        if (problem) input.setAttribute(name, value);
        else input.removeAttribute(name);
      }
    }
    if (isShare && !problem && field !== typingIn) input.value = shareText(field);
    if (input.previousSibling.textContent !== input.value) {
      input.previousSibling.textContent = input.value;
      input.style.setProperty("--length", input.value.length);
    }
  }

  // Returns [name, text] pairs that, typed in order, give this state again.
  function entries() {
    const costs = fields.filter((x) => !x.isShare && isChanged(x));
    const shares = state.shares ? state.typed : [];
    return [
      ...costs.map(({ input, row, column }) => [input.name, spell(state.cells[row][column])]),
      ...shares.map(([row]) => {
        const field = fields.find((x) => x.isShare && x.row === row);
        return [field.input.name, shareText(field)];
      }),
    ];
  }

  function show() {
    fields.forEach(showField);
    const bad = fields.filter((field) => field.problem);
    const complaints = bad.map((x) => `${x.input.getAttribute("aria-label")}: ${x.problem}.`);
    byId("problem").textContent = bad.length ? `${complaints.join(" ")} It is not used.` : "";
    byId("download").disabled = bad.length > 0;

    const edited = fields.some(isChanged);
    document.body.classList.toggle("is-edited", edited);
    document.body.classList.toggle("has-shares", state.shares !== null);
    byId("edited").hidden = byId("rerun").hidden = !edited;
    if (edited) {
      const costs = state.cells.map((row) => row.map((entry) => signed(middle(entry))));
      byId("dearest").textContent = dearest(costs);
      for (const line of byId("rerun").querySelectorAll(".command")) {
        // A line may break before a share, so that it need not break within one.
        const parts = options(state, line.dataset.prefix ?? "").split(/(?<==)/);
        line.replaceChildren(...parts.flatMap((x) => [x, element("wbr", "")]));
      }
      byId("edited-text").textContent = draw(costs, state.shares, onAverage(state));
    } else {
      restoreDearest();
      restore();
    }
    for (const id of ["announcement", "edited-on-paper"]) {
      byId(id).textContent = edited ? byId("edited-text").textContent : "";
    }
    fitOnPaper(fields);
    keepInAddress(entries());
  }

  function startWith(kept) {
    for (const field of fields)
      [field.problem, field.input.value] = [null, field.input.defaultValue];
    [state, typingIn] = [fitted, null];
    for (const [name, text] of kept) {
      const field = fields.find((x) => x.input.name === name);
      if (!field) continue;
      [field.input.value, beforeTyping] = [text, state];
      take(field);
    }
    show();
  }

  for (const field of fields) {
    field.input.disabled = false;
    field.input.addEventListener("input", () => {
      if (typingIn !== field) [typingIn, beforeTyping] = [field, state];
      take(field);
      show();
      // The bar at the foot of the window may have come to cover the field.
      field.input.scrollIntoView({ block: "nearest", inline: "nearest" });
    });
    field.input.addEventListener("change", () => {
      if (!field.problem) typingIn = null;
    });
  }
  for (const button of document.querySelectorAll("[data-reset]")) {
    button.addEventListener("click", () => {
      const vanishes = byId("edited").contains(button);
      startWith([]);
      if (vanishes) byId("download").focus({ preventScroll: true });
    });
  }
  byId("download").addEventListener("click", () => download(state.cells));
  for (const part of document.querySelectorAll(".scripted")) part.hidden = false;
  // A link within the page changes the address too, and must not undo the edits.
  addEventListener("hashchange", () =>
    keptInAddress().length ? startWith(keptInAddress()) : show(),
  );
  if (keptInAddress().length) startWith(keptInAddress());
}
