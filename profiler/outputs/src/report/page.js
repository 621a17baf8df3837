// Reads the page's data and fills in the tables. Names reach the page only as text nodes.

// The names of the kinds and states that a slice can have.
const legend = { kinds: [], states: [] };

const $ = (selector) => document.querySelector(selector);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const number = (value) => value.toLocaleString("en-US");
const percent = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;

// `step` is the smallest difference that the digits must show.
function time(nanoseconds, step = 0) {
  const [scale, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]]
    .find(([size]) => Math.max(nanoseconds, 1) >= size);
  const value = nanoseconds / scale;
  const digits = step ? Math.ceil(Math.log10(scale / step) - 1e-9) : value < 10 ? 2 : value < 100 ? 1 : 0;
  return `${value.toFixed(scale === 1 ? 0 : Math.max(0, digits))} ${unit}`;
}

// Light enough for dark text. A name has one colour everywhere.
const PALETTE = [
  "#8fb4fa", "#7fd6c2", "#f7c072", "#c3a6f5", "#f59eae", "#9bd67f",
  "#7ccdf0", "#f5a97f", "#e3a3e6", "#d6d36e", "#a5abf7", "#86dba5",
];

const colours = new Map();

function colourOf(name) {
  if (!colours.has(name)) colours.set(name, PALETTE[colours.size % PALETTE.length]);
  return colours.get(name);
}

function readData() {
  const data = { names: [], processes: [], rows: [], tables: null };
  const readers = {
    legend: (kinds, states) => Object.assign(legend, { kinds, states }),
    name: (name) => data.names.push(name),
    process: (title) => data.processes.push({ title, rows: [] }),
    row(gpu, label, order, lane) {
      data.rows.push({ gpu, label, order, lane, blocks: [] });
      data.processes.at(-1).rows.push(data.rows.at(-1));
    },
    block: (row, start, end, count, busy, label, encoded) =>
      data.rows[row].blocks.push({ start, end, count, busy, label, encoded }),
    tables: (tables) => (data.tables = tables),
  };
  for (const [kind, ...fields] of JSON.parse($("#data").textContent)) readers[kind]?.(...fields);
  $("#data").remove();
  return data;
}

function share(part, whole) {
  const filled = element("span", { style: `width: ${percent(part, whole)}` });
  return element("span", {}, percent(part, whole), element("span", { className: "bar" }, filled));
}

// `columns` maps each heading to the function that makes its cells.
function showTable(id, rows, columns, omitted = 0) {
  if (!rows.length) return;
  const cells = (tag, contents) => element("tr", {}, ...contents.map((it) => element(tag, {}, it)));
  const body = rows.map((row) => {
    const line = cells("td", Object.values(columns).map((cell) => cell(row)));
    line.firstChild.title = row.name;
    return line;
  });
  const head = element("thead", {}, cells("th", Object.keys(columns)));
  const table = element("table", {}, head, element("tbody", {}, ...body));
  $(id).append(element("div", { className: "rows" }, table));
  if (omitted > 0) $(id).append(element("small", {}, `and ${number(omitted)} more`));
  $(id).hidden = false;
}

function showTop(id, { rows, total, names }, moreColumns = {}) {
  const name = (row) => {
    const swatch = element("span", { className: "swatch", style: `background: ${colourOf(row.name)}` });
    const highlight = () => {
      $("#search").value = row.name;
      $("#search").dispatchEvent(new Event("input"));
    };
    return element("span", { onclick: highlight, style: "cursor: pointer" }, swatch, row.name);
  };
  showTable(id, rows, {
    Name: name,
    Count: (row) => number(row.count),
    Total: (row) => time(row.total),
    Mean: (row) => time(row.total / row.count),
    Max: (row) => time(row.max),
    ...moreColumns,
    Share: (row) => share(row.total, total),
  }, names - rows.length);
}

// `delays` holds pairs of a delay and how many had it, in rising order.
function quantile(delays, fraction) {
  let left = fraction * delays.reduce((sum, [, count]) => sum + count, 0);
  return delays.find(([, count]) => (left -= count) <= 0)[0];
}

function showDelays(delays) {
  if (!delays.length) return;
  const bin = (delay) => Math.floor(3 * Math.log10(Math.max(delay, 1)));
  const first = bin(delays[0][0]) - (bin(delays[0][0]) % 3);
  const counts = Array(bin(delays.at(-1)[0]) - first + 1).fill(0);
  for (const [delay, count] of delays) counts[bin(delay) - first] += count;
  const bars = counts.map((count, index) => {
    const [from, to] = [0, 1].map((next) => 10 ** ((first + index + next) / 3));
    const style = `height: ${percent(count, Math.max(...counts))}`;
    const title = `${number(count)} from ${time(from)} to ${time(to)}`;
    return element("div", { style, title }, index % 3 ? "" : element("small", {}, time(from, from)));
  });
  const quantiles = [["Median", 0.5], ["90%", 0.9], ["99%", 0.99], ["longest", 1]]
    .map(([name, fraction]) => `${name} ${time(quantile(delays, fraction))}`);
  $("#delays").append(element("div", { className: "histogram" }, ...bars), quantiles.join(" · "));
  $("#delays").hidden = false;
}

function showTables({ tables, processes }, span) {
  const sum = (key) => tables.gpus.reduce((total, gpu) => total + gpu[key], 0);
  const figures = [
    ["Duration", time(span)],
    ["Events", number(tables.events)],
    processes.length > 1 && ["Processes", number(processes.length)],
    tables.gpus.length && ["GPU busy", percent(sum("busy"), sum("busy") + sum("idle"))],
    tables.gpus.length && ["GPU idle", time(sum("idle"))],
    tables.delays.length && ["Median launch delay", time(quantile(tables.delays, 0.5))],
    tables.overhead && ["Recorder's own work", time(tables.overhead)],
  ];
  $("#figures").append(...figures.filter(Boolean).map(([name, value]) =>
    element("div", {}, element("span", {}, name), element("b", {}, value))));
  $("#command").append(tables.command);
  document.title = `${tables.command} · rocscope`;

  showTable("#unfinished", tables.unfinished, {
    Name: (row) => row.name,
    Kind: (row) => row.kind,
    State: (row) => row.state,
    Where: (row) => row.location,
    "Open for": (row) => time(row.duration),
  }, tables.unfinishedCount - tables.unfinished.length);
  showTop("#work", tables.work, { "Mean delay": (row) => (row.delays ? time(row.gpu / row.delays) : "") });
  showTop("#ranges", tables.ranges, {
    ...(tables.gpus.length && { "GPU time": (row) => time(row.gpu) }),
    ...(processes.length > 1 && {
      Slowest: (row) => row.slowest,
      "Its total": (row) => time(row.slowestTotal),
      "Over mean": (row) => `+${percent(row.slowestTotal * row.processes - row.total, row.total)}`,
    }),
  });
  if (processes.length > 1) $("#ranges").style.gridColumn = "1 / -1";
  showTop("#calls", tables.calls);
  showTable("#gpus", tables.gpus, {
    GPU: (row) => row.name,
    Busy: (row) => time(row.busy),
    Idle: (row) => time(row.idle),
    Use: (row) => share(row.busy, row.busy + row.idle),
  });
  showDelays(tables.delays);
}

addEventListener("DOMContentLoaded", () => {
  const data = readData();
  // The costliest names get colours that differ.
  for (const table of ["work", "ranges", "calls"]) data.tables?.[table].rows.forEach((row) => colourOf(row.name));
  const timeline = new Timeline(data);
  const notices = data.tables?.notices ?? ["This page was cut short, so it lacks its tables and later events."];
  $("#notices").append(...notices.map((notice) => element("li", {}, notice)));
  if (data.tables) showTables(data, timeline.last - timeline.first);
});
