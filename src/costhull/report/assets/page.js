// What every page does: sorting and searching tables, and unfolding for links and for paper.

const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const sum = (values) => values.reduce((total, value) => total + value, 0);
const counted = (count) => count.toLocaleString("en-US");

// Users' text only ever becomes a text node.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// Gives a table new rows. Their cells carry the headings, for where the rows are shown as cards.
function fillTable(table, rows) {
  const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  for (const row of rows) {
    for (const cell of row.querySelectorAll(".number, td:has(> .meter), .counts, .named")) {
      if (cell.localName === "td") cell.dataset.label = headings[cell.cellIndex];
    }
  }
  table.tBodies[0].replaceChildren(...rows);
}

// A record is a row's `keys` to sort by, one for each column, and its `text()` and `row()`.
function recordOf(row) {
  const keys = [...row.cells].map((cell) => {
    const text = cell.firstChild?.textContent ?? "";
    const value = parseFloat(text.replaceAll(",", ""));
    if (cell.matches(".number")) return Number.isNaN(value) ? null : value;
    return text;
  });
  const words = all(":scope > :not(td.number)", row).map((x) => x.querySelector(".when") ?? x);
  return { keys, text: () => words.map((x) => x.textContent).join(" "), row: () => row };
}

const alphabet = new Intl.Collator("en", { numeric: true });

// Returns a function that gives the table other records, of which it draws at most `most`.
function startTable(table) {
  const [search, status] = ["search", "shown"].map((part) => byId(`${table.id}-${part}`));
  const headings = all("[data-sort]", table);
  let records = [...table.tBodies[0].rows].map(recordOf);
  let [total, most] = [Number(table.dataset.total ?? records.length), Infinity];

  function sorted(some) {
    const by = headings.find((x) => x.ariaSort);
    if (!by) return some;
    const [at, sign] = [by.cellIndex, by.ariaSort === "ascending" ? 1 : -1];
    return some.toSorted(({ keys: { [at]: one } }, { keys: { [at]: other } }) => {
      if (one === null || other === null) return (one === null) - (other === null);
      return sign * (typeof one === "string" ? alphabet.compare(one, other) : one - other);
    });
  }

  function draw() {
    const asked = search?.value.trim() ?? "";
    const words = asked.toLowerCase().split(/\s+/);
    const has = (text) => words.every((word) => text.includes(word));
    const found = asked ? records.filter((x) => has(x.text().toLowerCase())) : records;
    const rows = sorted(found).slice(0, most);
    fillTable(
      table,
      rows.map((x) => x.row()),
    );
    const [held, matches] = [counted(records.length), counted(found.length)];
    const said = [
      records.length < total && `These are the ${held} largest of ${counted(total)} rules.`,
      asked && `Rules that match “${asked}”: ${matches} of ${held}.`,
      rows.length < found.length && `These are the first ${most} of ${matches} rules in this order.`,
    ];
    if (status) status.textContent = said.filter(Boolean).join(" ");
  }

  for (const heading of headings) {
    const button = Object.assign(element("button", "", ...heading.childNodes), { type: "button" });
    heading.append(button);
    button.addEventListener("click", () => {
      const up = heading.ariaSort ? heading.ariaSort !== "ascending" : heading.dataset.sort === "up";
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = up ? "ascending" : "descending";
      draw();
    });
  }
  if (search) {
    search.hidden = false;
    search.addEventListener("input", () => {
      // A list that is cut down would make its "otherwise" untrue, so the table answers.
      if (byId("as-table")) byId("as-table").checked = true;
      draw();
    });
  }
  return (others, limit) => {
    [records, total, most] = [others, others.length, limit];
    draw();
  };
}

const TABLES = new Map(all("table.sortable").map((table) => [table.id, startTable(table)]));

// A phone shows a large matrix one class at a time. A wider window may have to scroll it.
if (byId("picker")) {
  const select = byId("picker").querySelector("select");
  const pick = () =>
    all("#matrix tbody tr").forEach((row, at) => {
      row.classList.toggle("unpicked", at !== select.selectedIndex);
    });
  select.addEventListener("change", pick);
  byId("picker").hidden = false;
  pick();
}
if (byId("matrix")) {
  const frame = byId("matrix").parentNode;
  const observer = new ResizeObserver(() =>
    requestAnimationFrame(() => (byId("sideways").hidden = frame.scrollWidth <= frame.clientWidth)),
  );
  for (const part of [frame, byId("matrix")]) observer.observe(part);
}

function unfoldLinked() {
  const folded = byId(location.hash.slice(1))?.querySelector(":scope > details");
  if (folded) folded.open = true;
}

// A link scrolls without changing the address, which holds the reader's edits.
for (const link of all("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const section = Object.assign(byId(link.hash.slice(1)), { tabIndex: -1 });
    section.focus({ preventScroll: true });
    section.scrollIntoView();
  });
}
addEventListener("hashchange", unfoldLinked);
unfoldLinked();

// The style unfolds for paper too, but not in every browser.
addEventListener("beforeprint", () => {
  const shut = all("details:not([open], .lazy)");
  for (const part of shut) part.open = true;
  addEventListener("afterprint", () => shut.forEach((x) => (x.open = false)), { once: true });
});
