// Numbers and labels, written as the rest of the page writes them.

const DATA = JSON.parse(document.getElementById("data").textContent);
const TONES = 8;

const dot = (one, other) => one.reduce((total, value, at) => total + value * other[at], 0);
const quoted = (label) => `“${label}”`;

// These are the twins of `Wording`: costs that were given as gains are spoken of as profit.
const SAY = DATA.wording;
const say = (ofCosts, ofGains) => (SAY.gains ? ofGains : ofCosts);
const signed = (cost) => say(cost, 0 - cost);
const signedInterval = (costs) => costs && say(costs, [signed(costs[1]), signed(costs[0])]);

function outcome(cost, write, ending = "s") {
  const earns = cost < 0 || (cost === 0 && SAY.gains);
  return `${earns ? "earn" : say("cost", "lose")}${ending} ${write(Math.abs(cost))}`;
}

const formats = [];

function fixed(value, decimals) {
  formats[decimals] ??= new Intl.NumberFormat("en-US", {
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
    roundingMode: "halfEven",
    signDisplay: "negative",
  });
  return formats[decimals].format(value);
}

const whole = (value) => fixed(value, 0);
const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

function number(value, digits = 4) {
  const size = Math.abs(value);
  const large = size >= 10 ** (digits - 1) && size < 1e15;
  return large ? whole(value) : String(Number(value.toPrecision(digits)));
}

// It takes more decimals where rounding would make a share look like none or all.
function percent(share, decimals = 0) {
  if (!Number.isFinite(share)) return "n/a";
  const misleads = () => [0, 100].includes(Number((100 * share).toFixed(decimals)));
  const exact = [0, 1].includes(Number(share.toFixed(12)));
  while (decimals < 4 && !exact && misleads()) decimals++;
  return `${fixed(100 * share, decimals)}%`;
}

// Returns a way to write amounts that keeps two digits of an interval's half-width. An amount
// that this would move by over 5% gets two digits of its own, unless it is a rounding error.
function amountsLike([low, high]) {
  const size = (high - low) / 2 || Math.abs(high) || 1;
  if (!(size > 1e-9 && size < 1e15)) return number;
  const decimals = Math.max(0, 1 - Math.floor(Math.log10(size)));
  const digits = new Intl.NumberFormat("en-US", {
    maximumSignificantDigits: 2,
    roundingMode: "halfEven",
  });
  return (value) => {
    const moved = Math.abs(Number(value.toFixed(decimals)) - value);
    const misleads = moved > Math.max(0.05 * Math.abs(value), 1e-12 * size);
    return misleads ? digits.format(value) : fixed(value, decimals);
  };
}

function span(interval, write) {
  if (interval === null || Number.isNaN(interval[0])) return "";
  const [low, high] = interval;
  return Number.isFinite(low) ? `(${write(low)} to ${write(high)})` : `(up to ${write(high)})`;
}

function rowHeader(className, ...children) {
  return Object.assign(element("th", className, ...children), { scope: "row" });
}

// A rounded figure that keeps its exact value.
function figure(value, text) {
  return Object.assign(element("data", "", text), { value });
}

const decisionLabel = (at) => element("span", `decision tone-${at % TONES}`, DATA.decisions[at]);

function meter(share, text) {
  const fill = element("span", "");
  fill.style.width = `${100 * share}%`;
  return element("span", "meter", element("span", "value", text), element("span", "bar", fill));
}

// Returns a function that puts these elements back as they were fitted.
function keepFitted(elements) {
  const kept = elements.map((part) => [part, part.className, [...part.childNodes]]);
  return () => {
    for (const [part, className, children] of kept) {
      part.className = className;
      part.replaceChildren(...children);
    }
  };
}
