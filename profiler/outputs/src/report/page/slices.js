// Finds and decodes slices. Only blocks that are asked for are decoded.

import { data, isCall, kindOf } from "./data.js";

/** @import { Block, Row } from "./data.js" */
/** @typedef {{ row: Row, block: Block, index: number, start: number, end: number, label: number }} Slice */

const MAX_DECODED_BLOCKS = 8192;
const FACT_COLUMNS = 8;

/** @param {string} base64 */
function byteReader(base64) {
  const bytes = atob(base64);
  let at = 0;
  const byte = () => bytes.charCodeAt(at++);
  const varint = () => {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const next = byte();
      value += (next & 127) * scale;
      if (!(next & 128)) return value;
    }
  };
  return { byte, varint };
}

/** The start, end and label of each slice, or nothing for a band. @param {Block} block */
export function decode(block) {
  const { varint } = byteReader(block.slices);
  const numbers = new Float64Array(block.slices ? 3 * block.count : 0);
  for (let at = 0, end = block.start; at < numbers.length; at += 3) {
    numbers[at] = end + varint();
    numbers[at + 1] = end = numbers[at] + varint();
    numbers[at + 2] = varint();
  }
  return numbers;
}

/** @type {Map<Block, Float64Array>} */
const decodedBlocks = new Map();

/** Like `decode`, for blocks that will be needed again. @param {Block} block */
export function decoded(block) {
  let numbers = decodedBlocks.get(block);
  if (!numbers) {
    if (decodedBlocks.size >= MAX_DECODED_BLOCKS) decodedBlocks.clear();
    numbers = decode(block);
    decodedBlocks.set(block, numbers);
  }
  return numbers;
}

/** Undoes `Steps` in `../facts.rs`. @param {Block} block */
function decodeFacts(block) {
  const { byte, varint } = byteReader(block.facts);
  const [values, steps] = [Array(FACT_COLUMNS).fill(0), Array(FACT_COLUMNS).fill(0)];
  return Array.from({ length: block.count }, () => {
    const mask = byte();
    for (let column = 0; column < FACT_COLUMNS; column++) {
      if (mask & (1 << column)) {
        const step = varint();
        steps[column] = step % 2 ? (1 - step) / 2 : step / 2;
      }
      values[column] += steps[column];
    }
    const [id, range, thread, fields, given, stack] = /** @type {number[]} */ (values);
    return { id, range, thread, fields, given, stack, singular: values.slice(-data.run.singular) };
  });
}

/** @param {Slice} slice */
export const factsOf = ({ block, index }) => decodeFacts(block)[index - block.first];

/**
 * The first index that passes `test`, which all later ones pass too, or else `length`.
 * @type {(length: number, test: (index: number) => boolean) => number}
 */
export const firstWhere = (length, test) => {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
};

/** @type {(row: Row, index: number) => number} */
export const blockIndex = ({ blocks }, index) =>
  firstWhere(blocks.length, (at) => blocks[at].first + blocks[at].count > index);

/** `null` outside the row, and in a band. @type {(row: Row, index: number) => Slice | null} */
export const sliceAt = (row, index) => {
  const block = row.blocks[blockIndex(row, index)];
  if (!block?.slices || index < 0) return null;
  const [start, end, label] = decoded(block).subarray(3 * (index - block.first));
  return { row, block, index, start, end, label };
};

/** @type {(a: Slice | null, b: Slice | null) => boolean} */
export const isSame = (a, b) => a?.row === b?.row && a?.index === b?.index;

/**
 * The index of the first slice whose times pass `test`, which all later times pass too.
 * @type {(row: Row, test: (start: number, end: number) => boolean) => number}
 */
export const indexWhere = ({ blocks, count }, test) => {
  const block = blocks[firstWhere(blocks.length, (at) => test(blocks[at].end, blocks[at].end))];
  if (!block) return count;
  if (test(block.start, block.start)) return block.first;
  if (!block.slices) {
    const moment = (/** @type {number} */ at) => block.start + ((block.end - block.start) * at) / block.count;
    return block.first + firstWhere(block.count, (at) => test(moment(at), moment(at + 1)));
  }
  const numbers = decoded(block);
  return block.first + firstWhere(block.count, (at) => test(numbers[3 * at], numbers[3 * at + 1]));
};

/** @type {(row: Row, from: number, to: number) => number} */
export const countBetween = (row, from, to) =>
  indexWhere(row, (start) => start > to) - indexWhere(row, (_, end) => end >= from);

/** @type {(row: Row, from: number, to: number) => Block[]} */
export const blocksBetween = ({ blocks }, from, to) =>
  blocks.slice(
    firstWhere(blocks.length, (at) => blocks[at].end >= from),
    firstWhere(blocks.length, (at) => blocks[at].start > to),
  );

/** @type {(slices: (Slice | null)[], cost: (slice: Slice) => number) => Slice | null} */
export const leastOf = (slices, cost) =>
  slices.reduce((best, it) => (it && (!best || cost(it) < cost(best)) ? it : best), null);

/** @type {(slice: Slice, moment: number) => number} */
export const distanceOf = ({ start, end }, moment) => Math.max(start - moment, moment - end);

/** @type {(row: Row, moment: number) => Slice | null} */
export const nearest = (row, moment) => {
  const index = indexWhere(row, (start) => start > moment);
  return leastOf([sliceAt(row, index - 1), sliceAt(row, index)], (it) => distanceOf(it, moment));
};

/** The last to end by `moment`. @type {(rows: Row[], moment: number) => Slice | null} */
export const lastBefore = (rows, moment) =>
  leastOf(rows.map((row) => sliceAt(row, indexWhere(row, (_, end) => end > moment) - 1)), (it) => -it.end);

/** The first to start after `moment`. @type {(rows: Row[], moment: number) => Slice | null} */
export const firstAfter = (rows, moment) =>
  leastOf(rows.map((row) => sliceAt(row, indexWhere(row, (start) => start > moment))), (it) => it.start);

/** @param {Row} row */
export const trackOf = (row) =>
  data.processes[row.process].rows.filter((it) => it.order.every((key, at) => key === row.order[at]));

/**
 * The empty time around `moment`: on the row's whole track, or on the row alone if the track is busy then.
 * @param {Row} row
 * @param {number} moment
 */
export function gapAt(row, moment) {
  const isFree = (/** @type {Row} */ it) => !countBetween(it, moment, moment);
  const rows = trackOf(row).every(isFree) ? trackOf(row) : [row];
  const [before, after] = [lastBefore(rows, moment), firstAfter(rows, moment)];
  return isFree(row) && before && after ? { start: before.end, end: after.start, row, before, after } : null;
}

/** @type {(process: number, id: number) => Slice[]} */
const withId = (process, id) =>
  data.processes[process].rows.flatMap((row) =>
    row.blocks
      .filter((block) => id && block.lowestId <= id && id <= block.highestId)
      .flatMap((block) => decodeFacts(block).flatMap((it, at) => (it.id === id && sliceAt(row, block.first + at)) || [])),
  );

/** What a call caused, the call that caused something else, and the range around either. @param {Slice} slice */
export function linksOf(slice) {
  const { id, range } = factsOf(slice);
  const isCaused = (/** @type {Slice} */ it) => !isCall(it.label) && !/range|mark|wait|window/.test(kindOf(it.label));
  const sharers = isCall(slice.label) || isCaused(slice) ? withId(slice.row.process, id) : [];
  return {
    caused: isCall(slice.label) ? sharers.filter(isCaused).sort((a, b) => a.start - b.start) : [],
    launch: isCaused(slice) ? sharers.find((it) => isCall(it.label)) : undefined,
    range: withId(slice.row.process, range).find((it) => kindOf(it.label) === "range" && !isSame(it, slice)),
  };
}

/** The rows that hold capture windows. */
export const windowRows = () => data.rows.filter((row) => row.count && kindOf(row.blocks[0].label) === "capture window");
