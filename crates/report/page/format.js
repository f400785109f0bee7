// Numbers and names as text. Times are seconds.

const DASH = "–";
const TIME_UNITS = [
  [1, "s"],
  [1e-3, "ms"],
  [1e-6, "µs"],
  [1e-9, "ns"],
];
const timeUnit = (seconds) => TIME_UNITS.find(([unit]) => Math.abs(seconds) >= unit || !seconds) ?? TIME_UNITS[3];
const decimals = (value, places) => String(Number(value.toFixed(places))).replace("-", "−");

function time(seconds) {
  if (seconds == null) return DASH;
  const [unit, name] = timeUnit(seconds);
  return `${decimals(seconds / unit, 3)}\u00a0${name}`;
}

/** A moment of the run, to the nanosecond. */
const instant = (seconds) =>
  `${decimals(seconds / timeUnit(seconds)[0], 6 + 3 * (seconds >= 1))}\u00a0${timeUnit(seconds)[1]}`;

/** Labels for the ticks of a time axis, all in one unit. */
function timeTicks(ticks) {
  const [unit, name] = timeUnit(Math.max(...ticks.map((tick) => Math.abs(tick ?? 0))));
  return ticks.map((tick) => (tick == null ? "" : tick === 0 ? "0" : `${decimals(tick / unit, 9)} ${name}`));
}

const grouped = new Intl.NumberFormat("en");
const whole = (value) => (value == null ? DASH : grouped.format(value));
const percent = (share) =>
  share == null ? DASH : `${share > 100 ? number(share * 100) : (share * 100).toFixed(1)}\u00a0%`;
const bytes = (value) => (value == null ? DASH : `${whole(value)}\u00a0B`);
const joules = (value) => `${number(value)}\u00a0J`;
const count = (value, noun, plural = `${noun}s`) => `${whole(value)} ${value === 1 ? noun : plural}`;
const words = (name) => name.replaceAll("_", " ");
/** A sentence of the command's, which quotes names as a terminal would. */
const prose = (text) => text.replace(/`([^`]*)`/g, "“$1”");
const arrow = (from, to) => (to == null ? from : `${from} → ${to}`);

function number(value) {
  if (value == null) return DASH;
  const extreme = value !== 0 && (Math.abs(value) >= 1e6 || Math.abs(value) < 1e-4);
  return (extreme ? Number(value.toPrecision(3)).toExponential() : String(Number(value.toPrecision(4)))).replace(
    /^-/,
    "−",
  );
}

function rate(bitsPerSecond) {
  const [unit, prefix] = [
    [1e9, "G"],
    [1e6, "M"],
    [1e3, "k"],
  ].find(([unit]) => bitsPerSecond >= unit) ?? [1, ""];
  return `${decimals(bitsPerSecond / unit, 3)}\u00a0${prefix}bit/s`;
}

const names = (list, limit) =>
  list.slice(0, limit).join(", ") + (list.length > limit ? ` and ${list.length - limit} more` : "");
const sum = (list, value) => list.reduce((total, item) => total + value(item), 0);
const distinct = (list) => [...new Set(list)];

/** The item with the greatest value, and the first of equals. Items without a value do not count. */
function greatest(list, value = (item) => item) {
  let best;
  for (const item of list) if (value(item) != null && (best === undefined || value(item) > value(best))) best = item;
  return best;
}
const least = (list, value = (item) => item) => greatest(list, (item) => (value(item) == null ? null : -value(item)));
