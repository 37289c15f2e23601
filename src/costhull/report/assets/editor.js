// The cost matrix and the class shares as a form. A bad entry is marked, and counts as the value
// that its field had before the reader began to type in it.

const LARGEST_COST = 1e15;

function readNumber(text) {
  const plain = text.trim().replace("−", "-");
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(plain) ? Number(plain) : NaN;
}

function costProblem(text) {
  const value = readNumber(text);
  if (Number.isNaN(value)) return "write a number such as 1200, 2.5 or -10, without commas";
  return Math.abs(value) > LARGEST_COST ? "that is too large; use a larger unit" : null;
}

const readShare = (text) => readNumber(text.replace(/%\s*$/, "")) / 100;

// `typed` is [class, share] pairs, the latest last. The other classes divide what is left in
// their fitted proportions; once none is left to do that, the earliest entry gives way.
function completeShares(typed) {
  const kept = typed.slice(typed.length >= DATA.shares.filter(Boolean).length ? 1 : 0);
  const given = new Map(kept);
  const left = 1 - sum([...given.values()]);
  const free = sum(DATA.shares.filter((_, at) => !given.has(at)));
  if (left < -1e-9) return null;
  const rest = left < 1e-12 ? 0 : left / free;
  return { typed: kept, shares: DATA.shares.map((share, at) => given.get(at) ?? share * rest) };
}

function costFile(costs) {
  const rows = costs.map((row, at) => [DATA.labels[at], ...row].join(","));
  return `${[DATA.header, ...rows].join("\n")}\n`;
}

function download(costs) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([costFile(costs)], { type: "text/csv" }));
  link.download = "costs.csv";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}

function dearest(costs) {
  const cells = costs.flat();
  const at = cells.indexOf(Math.max(...cells));
  const width = DATA.decisions.length;
  const [decision, actual] = [DATA.decisions[at % width], DATA.classes[Math.floor(at / width)]];
  const cell = `deciding '${decision}' when it is '${actual}'`;
  return `The dearest: ${cell} costs ${number(cells[at])}.`;
}

// `draw(costs, shares)` shows an edit and returns a sentence about it; `shares` is null while
// they are as fitted. `restore()` shows the fitted results.
function startEditor(draw, restore) {
  const fields = [...document.querySelectorAll("#matrix input")].map((input) => {
    const [kind, row, column] = input.name.split("-");
    return { input, isShare: kind === "share", row: +row, column: +column, problem: null };
  });
  const fitted = { costs: DATA.costs, typed: [], shares: null };
  const restoreDearest = keepFitted([byId("dearest")]);
  let state = fitted;
  let beforeTyping = fitted;

  // Returns the state with a field's entry, or what is wrong with the entry.
  function entered({ input, isShare, row, column }) {
    if (!isShare) {
      const value = readNumber(input.value);
      const costs = beforeTyping.costs.with(row, beforeTyping.costs[row].with(column, value));
      return costProblem(input.value) ?? { ...beforeTyping, costs };
    }
    const share = readShare(input.value);
    if (!(share >= 0 && share <= 1)) return "write a percentage from 0 to 100";
    const typed = beforeTyping.typed.filter(([at]) => at !== row);
    // The field's first text is rounded, so typing it again means the fitted share.
    if (input.value.trim() !== input.defaultValue) typed.push([row, share]);
    else if (typed.length) typed.push([row, DATA.shares[row]]);
    else return { ...beforeTyping, typed, shares: null };
    const completed = completeShares(typed);
    if (completed === null) return "with your other entries, the shares would come to over 100%";
    const same = completed.shares.every((value, at) => Math.abs(value - DATA.shares[at]) < 1e-12);
    return { ...beforeTyping, ...(same ? { typed: [], shares: null } : completed) };
  }

  function showField(field) {
    const { input, isShare, row, column, problem } = field;
    const changed = isShare ? state.shares : state.costs[row][column] !== DATA.costs[row][column];
    input.classList.toggle("changed", Boolean(changed));
    if (Boolean(problem) !== input.hasAttribute("aria-invalid")) {
      for (const [name, value] of [
        ["aria-invalid", "true"],
        ["aria-describedby", "problem"],
      ]) {
        if (problem) input.setAttribute(name, value);
        else input.removeAttribute(name);
      }
    }
    if (isShare && !problem && input !== document.activeElement) {
      input.value = state.shares ? number(100 * state.shares[row]) : input.defaultValue;
    }
  }

  function show() {
    fields.forEach(showField);
    const bad = fields.filter((field) => field.problem);
    const complaints = bad.map((x) => `${x.input.getAttribute("aria-label")}: ${x.problem}.`);
    byId("problem").textContent = bad.length ? `${complaints.join(" ")} It is not used.` : "";
    byId("download").disabled = bad.length > 0;
    byId("priors").hidden = state.shares === null;

    const edited = state.shares !== null || String(state.costs) !== String(DATA.costs);
    document.body.classList.toggle("is-edited", edited);
    byId("edited").hidden = !edited;
    if (edited) {
      byId("dearest").textContent = dearest(state.costs);
      byId("edited-text").textContent = draw(state.costs, state.shares);
    } else {
      restoreDearest();
      restore();
    }
    byId("announcement").textContent = edited ? byId("edited-text").textContent : "";
  }

  let typingIn = null;
  for (const field of fields) {
    field.input.disabled = false;
    field.input.addEventListener("input", () => {
      if (typingIn !== field) [typingIn, beforeTyping] = [field, state];
      const result = entered(field);
      field.problem = typeof result === "string" ? result : null;
      state = field.problem ? beforeTyping : result;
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
      for (const field of fields)
        [field.problem, field.input.value] = [null, field.input.defaultValue];
      [state, typingIn] = [fitted, null];
      const vanishes = byId("edited").contains(button);
      show();
      if (vanishes) byId("download").focus({ preventScroll: true });
    });
  }
  byId("download").addEventListener("click", () => download(state.costs));
  for (const part of document.querySelectorAll(".scripted")) part.hidden = false;
}
