// How numbers are written.

const NUMBERS = new Intl.NumberFormat("en-US");
const THREE_DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const RATE_PREFIXES = ["", "k", "M", "G", "T", "P", "E"];
const TIME_UNITS = ["ns", "µs", "ms", "s"];
const SIZE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

/** @param {number} value */
export const number = (value) => NUMBERS.format(value);

/** @type {(count: number, noun: string, plural?: string) => string} */
export const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;

/** @type {(part: number, whole: number) => string} */
export const percent = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;

/** @type {(amount: number, base: number, units: string[], step: number) => string} */
const scaled = (amount, base, units, step) => {
  const power = units.findLastIndex((_, at) => Math.max(amount, 1) >= base ** at);
  const value = amount / base ** power;
  const digits = step ? Math.ceil(Math.log10(base ** power / step) - 1e-9) : value < 10 ? 2 : value < 100 ? 1 : 0;
  return `${value.toFixed(power && Math.max(0, digits))} ${units[power]}`;
};

/**
 * @param {number} nanoseconds
 * @param step The smallest difference that the digits must show.
 */
export const time = (nanoseconds, step = 0) => scaled(nanoseconds, 1000, TIME_UNITS, step);

/** @param {number} nanoseconds */
export const exactTime = (nanoseconds) => `${number(nanoseconds)} ns`;

/** @param {number} bytes */
export const size = (bytes) => scaled(bytes, 1024, SIZE_UNITS, 0);

/** Such as `1.6 TB/s`. @type {(value: number, unit: string) => string} */
export const rate = (value, unit) => {
  const power = value > 0 ? RATE_PREFIXES.findLastIndex((_, at) => Math.max(value, 1) >= 0.9995 * 1000 ** at) : 0;
  return `${THREE_DIGITS.format(value / 1000 ** power)} ${RATE_PREFIXES[power]}${unit}`.trim();
};
