// Numbers and times as people read them.

const LOCALE = "en-US";
const NONE = "–";
const whole = new Intl.NumberFormat(LOCALE, { maximumFractionDigits: 0 });
const significant = (digits, notation) =>
  new Intl.NumberFormat(LOCALE, { maximumSignificantDigits: digits, notation });
const [three, four, compact] = [significant(3), significant(4), significant(3, "compact")];

export function number(value, digits = four) {
  if (value === null || value === undefined) return NONE;
  const size = Math.abs(value);
  if (size === 0) return "0";
  const isExtreme = size < 1e-4 || size >= 1e15;
  const text = isExtreme ? value.toExponential(1) : (size >= 1000 ? whole : digits).format(value);
  return text.replaceAll("-", "−");
}

export const short = (value) => number(value, Math.abs(value) < 100 ? three : four);

/** For scales, where room is scarce. */
export const tick = (value) =>
  Math.abs(value) >= 1e4 && Math.abs(value) < 1e15 ? compact.format(value) : short(value);

/** A number of the user's table, where 1955 may be a year. */
export const cell = (value) =>
  Math.abs(value) >= 1000 && Math.abs(value) < 1e4 ? value.toFixed(0) : number(value);

export const range = (min, max) => `${cell(min)} to ${cell(max)}`;

/** It never rounds to certainty. */
export function percent(share) {
  if (share > 0 && share < 0.01) return "<1%";
  return share > 0.99 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}

const signed = (value, text) => (value > 0 ? `+${text}` : text);

export const change = (value) => signed(value, short(value));

/** A change of a logarithm, as the percentage that it comes to. */
export function growth(value) {
  const percentage = 100 * Math.expm1(value);
  const rounded = Math.abs(percentage) < 10 ? Number(percentage.toFixed(1)) : Math.round(percentage);
  return `${signed(rounded, number(rounded))}%`;
}

export const MILLISECONDS_PER_DAY = 86_400_000;

/** From the days since 1970. */
export const day = (days) =>
  new Date(Math.round(days * 86_400) * 1000)
    .toISOString()
    .replace(/(T00:00)?(:00)?\.000Z$/, "")
    .replace("T", " ");

export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** A prediction or a label, which is a number or a class. */
export const value = (given) => (typeof given === "string" ? given : number(given));

export function duration(from, to) {
  const seconds = Math.max(0, (new Date(to ?? Date.now()) - new Date(from)) / 1000);
  if (seconds < 60) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export const moment = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const capitalized = (word) => word[0].toUpperCase() + word.slice(1);
