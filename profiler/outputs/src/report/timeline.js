
// The timeline. A frame costs time in proportion to its pixels, however many events there are.

const [LABEL_WIDTH, AXIS_HEIGHT, HEADING_HEIGHT, ROW_HEIGHT, TRACK_GAP] = [232, 24, 24, 19, 5];
// A block narrower than this many pixels is drawn from its summary.
const DETAIL_WIDTH = 3;
const MAX_DECODED_BLOCKS = 8192;
const NEUTRAL = { wait: "#c9cfdc", barrier: "#c9cfdc", "profiler overhead": "#f08a8a", "capture window": "#c9cfdc" };

// A slice's label has three digits: its name, its kind and its state.
const nameOf = (label) => Math.floor(label / (legend.kinds.length * legend.states.length));
const kindOf = (label) => legend.kinds[Math.floor(label / legend.states.length) % legend.kinds.length];
const stateOf = (label) => legend.states[label % legend.states.length];
const UNFINISHED = { running: "Was still running when the recording ended", queued: "Was still queued when the recording ended" };

// Four numbers for each slice: start, end, label, and on a GPU its launch delay or busy time.
function decode(block, onGpu) {
  const bytes = atob(block.encoded);
  let at = 0;
  const next = () => {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = bytes.charCodeAt(at++);
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  };
  const slices = new Float64Array(4 * block.count);
  for (let index = 0, end = block.start; index < slices.length; index += 4) {
    slices[index] = end + next();
    slices[index + 1] = end = slices[index] + next();
    slices[index + 2] = next();
    if (onGpu) slices[index + 3] = next();
  }
  return slices;
}

// The index of the first item that passes `test`, which all later items pass too.
function firstWhere(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

// Headings and rows from the top down. Enclosing slices have the higher lanes, and go above.
function layOut(processes) {
  const lines = [];
  let top = AXIS_HEIGHT;
  const add = (line, height) => {
    lines.push({ ...line, top, height });
    top += height;
  };
  const byOrder = (a, b) => a.order.map((key, at) => key - b.order[at]).find(Boolean) ?? 0;
  for (const process of processes) {
    add({ heading: process.title }, HEADING_HEIGHT);
    process.rows.sort((a, b) => byOrder(a, b) || b.lane - a.lane).forEach((row, index, rows) => {
      const previous = rows[index - 1];
      if (row.gpu && row.gpu !== previous?.gpu) {
        top += TRACK_GAP;
        add({ heading: row.gpu }, HEADING_HEIGHT);
      }
      const startsTrack = !previous || byOrder(previous, row) !== 0;
      if (startsTrack) top += TRACK_GAP;
      add({ row, label: startsTrack && row.label }, ROW_HEIGHT);
    });
    top += TRACK_GAP;
  }
  return [lines, top];
}

class Timeline {
  constructor({ names, processes, rows }) {
    Object.assign(this, { names, rows,  matches: null, decoded: new Map() });
    [this.lines, this.height] = layOut(processes);
    const used = rows.filter((row) => row.blocks.length);
    this.last = used.reduce((last, row) => Math.max(last, row.blocks.at(-1).end), 0);
    this.first = used.reduce((first, row) => Math.min(first, row.blocks[0].start), this.last);
    this.canvas = $("canvas");
    this.context = this.canvas.getContext("2d");
    $("#extent").style.height = `${this.height}px`;
    this.listen();
    // The address keeps the view, as `#from,to` in nanoseconds.
    const [from, to] = location.hash.slice(1).split(",").map(Number);
    if (to > from) this.show(from, to);
    else this.show(this.first, this.last);
    this.draw();
  }

  show(from, to) {
    const whole = Math.max(this.last - this.first, 100);
    const span = Math.min(Math.max(to - from, 100), whole);
    this.from = Math.min(Math.max(from, this.first), this.first + whole - span);
    this.to = this.from + span;
    this.redraw();
    clearTimeout(this.saving);
    this.saving = setTimeout(() => location.replace(`#${Math.floor(this.from)},${Math.ceil(this.to)}`), 300);
  }

  zoom(factor, centre = (this.from + this.to) / 2) {
    const bounded = Math.max(factor, 100 / (this.to - this.from));
    this.show(centre - (centre - this.from) * bounded, centre + (this.to - centre) * bounded);
  }

  pan(pixels) {
    this.show(this.from + pixels / this.scale, this.to + pixels / this.scale);
  }

  get scale() {
    return ($("#scroller").clientWidth - LABEL_WIDTH - 12) / (this.to - this.from);
  }

  timeAt(x) {
    return this.from + (x - LABEL_WIDTH) / this.scale;
  }

  listen() {
    const { canvas } = this;
    const step = () => canvas.clientWidth / 8;
    const keys = { w: () => this.zoom(0.7), s: () => this.zoom(1 / 0.7), a: () => this.pan(-step()), d: () => this.pan(step()) };
    addEventListener("keydown", (event) => {
      if (event.target !== $("#search") && !event.ctrlKey && !event.metaKey) keys[event.key]?.();
    });
    addEventListener("resize", () => this.redraw());
    matchMedia("(prefers-color-scheme: dark)").onchange = $("#scroller").onscroll = () => this.redraw();
    $("#zoom-in").onclick = () => this.zoom(0.5);
    $("#zoom-out").onclick = () => this.zoom(2);
    $("#zoom-fit").onclick = () => this.show(this.first, this.last);
    $("#search").oninput = ({ target }) => {
      const wanted = target.value.toLowerCase();
      this.matches = wanted ? this.names.map((name) => name.toLowerCase().includes(wanted)) : null;
      this.redraw();
    };
    canvas.addEventListener("wheel", (event) => {
      if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(event.deltaY / 300), this.timeAt(event.offsetX));
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX);
      else return;
      event.preventDefault();
    }, { passive: false });
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) => (event.buttons ? this.pan(-event.movementX) : this.explain(event));
    canvas.onpointerleave = () => ($("#tooltip").hidden = true);
    canvas.ondblclick = (event) => {
      const slice = this.sliceAt(event);
      const margin = slice && (slice.end - slice.start) / 20;
      if (slice) this.show(slice.start - margin, slice.end + margin);
    };
  }

  slices(row, block) {
    let slices = this.decoded.get(block);
    if (!slices) {
      if (this.decoded.size >= MAX_DECODED_BLOCKS) this.decoded.delete(this.decoded.keys().next().value);
      this.decoded.set(block, (slices = decode(block, row.gpu)));
    }
    return slices;
  }

  // Calls `visit(start, end, label, extra, band)` for what a row has between two times.
  walk(row, from, to, visit) {
    const { blocks } = row;
    const narrowest = DETAIL_WIDTH / this.scale;
    for (let at = firstWhere(blocks, (it) => it.end >= from); blocks[at]?.start <= to; at++) {
      const block = blocks[at];
      if (!block.encoded || (block.count > 1 && block.end - block.start < narrowest)) {
        visit(block.start, block.end, block.label, 0, block);
        continue;
      }
      const slices = this.slices(row, block);
      for (let index = 0; slices[index] <= to; index += 4) {
        if (slices[index + 1] >= from) visit(slices[index], slices[index + 1], slices[index + 2], slices[index + 3]);
      }
    }
  }

  sliceAt({ offsetX, offsetY }) {
    const y = offsetY + $("#scroller").scrollTop;
    const row = this.lines.find((line) => line.top <= y && y < line.top + line.height)?.row;
    if (!row || offsetX < LABEL_WIDTH || offsetY < AXIS_HEIGHT) return null;
    const moment = this.timeAt(offsetX);
    let nearest = null;
    this.walk(row, this.timeAt(offsetX - 2), this.timeAt(offsetX + 2), (start, end, label, extra, band) => {
      const distance = Math.max(start - moment, moment - end);
      if (!nearest || distance < nearest.distance) nearest = { start, end, label, extra, band, distance };
    });
    return nearest;
  }

  explain(event) {
    const [tooltip, slice] = [$("#tooltip"), this.sliceAt(event)];
    tooltip.hidden = !slice;
    if (!slice) return;
    const { start, end, label, extra, band } = slice;
    const [name, kind] = [this.names[nameOf(label)], kindOf(label)];
    const facts = band ? [`The longest is ${name}`] : [
      `${kind} · ${time(end - start)} at ${time(start, 1000)}`,
      extra && (kind === "range on the GPU" ? `Busy for ${time(extra)}` : `Queued ${time(extra)} earlier`),
      UNFINISHED[stateOf(label)],
    ];
    const title = element("b", {}, band ? `${number(band.count)} events` : name);
    tooltip.replaceChildren(title, ...facts.filter(Boolean).map((fact) => element("div", {}, fact)));
    tooltip.style.left = `${Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 24)}px`;
    tooltip.style.top = `${Math.min(event.clientY + 16, innerHeight - tooltip.offsetHeight - 8)}px`;
  }

  redraw() {
    this.pending ||= requestAnimationFrame(() => {
      this.pending = 0;
      this.draw();
    });
  }

  draw() {
    const { canvas, context } = this;
    const { clientWidth: width, clientHeight: height, scrollTop } = $("#scroller");
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    context.scale(devicePixelRatio, devicePixelRatio);
    context.textBaseline = "middle";
    const style = getComputedStyle(document.body);
    const paint = (name) => (context.fillStyle = style.getPropertyValue(name));
    const font = (weight) => (context.font = `${weight} 11px ${style.fontFamily}`);

    const ticks = this.ticks();
    paint("--line");
    for (const { x } of ticks) context.fillRect(x, 0, 1, height);
    let drawn = 0;
    const firstLine = firstWhere(this.lines, (line) => line.top + line.height > scrollTop);
    for (let at = firstLine; this.lines[at]?.top < scrollTop + height; at++) {
      const line = this.lines[at];
      const y = line.top - scrollTop;
      font(line.row ? 400 : 600);
      if (line.row) {
        paint("--faint");
        if (line.label) this.write(line.label, 16, y + ROW_HEIGHT / 2, LABEL_WIDTH - 24);
        drawn += this.drawRow(line.row, y, width - 12);
      } else {
        paint("--band");
        context.fillRect(0, y, width, line.height);
        paint("--text");
        this.write(line.heading, 16, y + line.height / 2, width - 32);
      }
    }
    paint("--card");
    context.fillRect(0, 0, width, AXIS_HEIGHT);
    paint("--faint");
    font(400);
    for (const { x, label } of ticks) {
      context.fillRect(x, AXIS_HEIGHT - 14, 1, 14);
      context.fillText(label, x + 5, AXIS_HEIGHT - 10);
    }
    $("#in-view").textContent = `${number(drawn)} in view, over ${time(this.to - this.from)}`;
  }

  ticks() {
    const { from, to, scale } = this;
    const power = 10 ** Math.floor(Math.log10(Math.max(120 / scale, 1)));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power * scale >= 120 || factor === 10);
    const ticks = [];
    for (let moment = Math.ceil(from / step) * step; moment <= to && ticks.length < 100; moment += step) {
      ticks.push({ x: Math.round(LABEL_WIDTH + (moment - from) * scale), label: time(moment, step) });
    }
    return ticks;
  }

  // Returns how many events it drew.
  drawRow(row, y, right) {
    const { context, from, scale } = this;
    let [covered, count] = [0, 0];
    this.walk(row, from, this.to, (start, end, label, _, band) => {
      count += band?.count ?? 1;
      const left = Math.max(LABEL_WIDTH + (start - from) * scale, LABEL_WIDTH, covered);
      const edge = Math.min(LABEL_WIDTH + (end - from) * scale, right);
      if (edge < covered) return;
      const width = Math.max(edge - left, 1);
      covered = left + width;
      const name = nameOf(label);
      const dimmed = this.matches && !this.matches[name];
      const density = band && width > DETAIL_WIDTH ? 0.4 + (0.6 * band.busy) / (end - start) : 1;
      context.globalAlpha = dimmed ? 0.15 : density;
      context.fillStyle = NEUTRAL[kindOf(label)] ?? colourOf(this.names[name]);
      if (width < 6) {
        context.fillRect(Math.floor(left), y, Math.floor(covered) - Math.floor(left), ROW_HEIGHT - 1);
        return;
      }
      context.beginPath();
      context.roundRect(left, y, width - 0.6, ROW_HEIGHT - 1, 3);
      context.fill();
      context.fillStyle = "#1b2030";
      if (width < 30) return;
      const text = band ? `${number(band.count)} events` : this.caption(label);
      this.write(text, left + 4, y + ROW_HEIGHT / 2, width - 8);
    });
    context.globalAlpha = 1;
    return count;
  }

  // Kernels often differ only after their return type and namespaces.
  caption(label) {
    const name = this.names[nameOf(label)];
    const short = kindOf(label) === "kernel" ? name.replace(/^(void )?(\w+::)*/, "") : name;
    return stateOf(label) === "finished" ? short : `${short} (${stateOf(label)})`;
  }

  // Writes as much of `text` as fits.
  write(text, x, y, room) {
    const start = text.slice(0, Math.ceil(room / 3));
    const width = this.context.measureText(start).width;
    const fits = Math.floor((start.length * room) / width);
    this.context.fillText(width <= room && start === text ? text : `${start.slice(0, Math.max(fits - 2, 1))}…`, x, y);
  }
}
