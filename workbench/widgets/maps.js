// The live map. jupyter-scatter draws the points, and pans, zooms and lassoes. This adds what it lacks: labels that
// move with their points, a movement that can be stopped half way, the pane, and telling the kernel what is in view.
// Whatever comes from the user's texts is set as text, and never as markup.
//
// scene: {key, stops: [{places, labels: [[row, name, level]], title, "domains mix", moved}], colourings, colours,
//        suggestions, axes}
//        A new key shows the whole map again. A map with axes is one of words. An empty scene is being computed.
// paint: {codes, legend: [[name, colour, weight]]}. Weight 0 is drawn faintly, and 2 on top.
// pane:  {lit, query, typed, marks, count, line, words, shares, right, links, heading, problem}

const SECONDS = 1.8; // of a movement between two stops
const ZOOM_OF_LEVEL = [0, 1.8, 3.8]; // from which the names of each level of regions are shown
const AREA_OF_LABEL = 3000; // square pixels of the map for each label
const REACH = 8; // pixels from the pointer to a point that it means
const N_TEXTS = 5; // beside the map
const MOST_WORDS = 40; // of a kind
const [DIM, FAINT, PLAIN, STRONG, LIT] = [0, 1, 2, 3, 4];
const NO_WEBGL = "This browser has no WebGL, so here is the saved figure. It follows the menus and the search, but it has no zoom and no lasso.";

function element(tag, parent, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

const nextFrame = () => new Promise(requestAnimationFrame);
const numbers = (kind, bytes) => new kind(bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.byteLength));
const counted = (count) => count.toLocaleString("en");
const percent = (share) => `${Math.round(100 * share)}%`;
const eased = (t) => t * t * (3 - 2 * t);
const between = (from, to, t) => from.map((value, i) => value + t * (to[i] - value));

// The plot of a jupyter-scatter view that has no points yet, and none of its own axes, legend or tooltip.
async function scatterplot(el, source) {
  const gl = document.createElement("canvas").getContext("webgl");
  if (!gl?.getExtension("OES_texture_float")) return null;
  gl.getExtension("WEBGL_lose_context")?.loseContext();
  globalThis.workbenchScatter ??= import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  const linear = { x_scale: "linear", y_scale: "linear", x_scale_domain: [-1, 1], y_scale_domain: [-1, 1] };
  const traits = {
    ...linear,
    ...{ x_domain: [-1, 1], y_domain: [-1, 1], width: "auto", height: "auto", label_tile_size: 256, event_types: {} },
    ...{ x_histogram: [], y_histogram: [], color_histogram: [], opacity_histogram: [], size_histogram: [] },
    ...{ toolbar_buttons: [], tooltip_properties: [], tooltip_properties_non_visual_info: {}, tooltip_color: [0, 0, 0, 1] },
    ...{ tooltip_histograms: false, tooltip_histograms_ranges: {}, tooltip_preview_type: "text" },
    points: { view: new DataView(new ArrayBuffer(0)), shape: [0, 2] },
    // Its own hovering would draw all the points again, so it gets a reach at which it finds none.
    regl_scatterplot_options: { actionKeyMap: { lasso: "shift" }, lassoColor: "#1E88E5", pointSizeMouseDetection: -99 },
  };
  const ignore = () => {};
  const model = { get: (name) => traits[name] ?? null, set: ignore, on: ignore, save_changes: ignore, send: ignore };
  const destroy = await (await globalThis.workbenchScatter).default.render({ model, el });
  await nextFrame();
  return { plot: el.querySelector("canvas").closest("[id]").api, destroy };
}

// A colour that can be seen on a dark page.
function lightened(colour) {
  const parts = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  const white = Math.max(0, 0.75 - (0.3 * parts[0] + 0.59 * parts[1] + 0.11 * parts[2]) / 200);
  return `#${parts.map((part) => Math.round(part + white * (255 - part)).toString(16).padStart(2, "0")).join("")}`;
}

class LiveMap {
  plot = null;
  stops = []; // each with its `places`, as x and y in turn, between −1 and 1
  places = new Float32Array(); // as they are drawn now
  position = 0; // among the stops, and between them while the points move
  lit = [];
  labels = [];
  cards = new Map(); // the texts that the kernel has sent, by row
  waiting = new Map(); // for each action that the kernel is busy with, the one to send after it

  constructor(model, el) {
    this.model = model;
    this.el = el;
    el.classList.add("wb-map", "mathjax_ignore", "tex2jax_ignore");
    this.buildTools(element("div", el, { className: "wb-map-tools" }));
    const left = element("div", el, { className: "wb-map-left" });
    this.sheet = element("div", left, { className: "wb-map-sheet", tabIndex: 0, ariaLabel: "The map" });
    this.points = element("div", this.sheet, { className: "wb-map-points" });
    this.overlay = element("div", this.sheet, { className: "wb-map-overlay" });
    this.tooltip = element("div", this.sheet, { className: "wb-map-tooltip", role: "tooltip", hidden: true });
    this.legend = element("div", left, { className: "wb-map-legend" });
    this.buildPlayer(element("div", left, { className: "wb-map-player" }));
    this.pane = element("aside", el, { className: "wb-map-pane" });
    this.ruler = document.createElement("canvas").getContext("2d");
  }

  // Talking to the kernel

  // One action of a kind is under way at a time. Of those that come meanwhile, only the last is sent.
  ask(action, ...values) {
    if (this.waiting.has(action)) return void this.waiting.set(action, values);
    this.waiting.set(action, null);
    this.model.send([action, ...values]);
    this.showWaiting();
  }

  showWaiting() {
    this.el.classList.toggle("wb-waiting", [...this.waiting.keys()].some((action) => action !== "read"));
  }

  received([kind, value], buffers) {
    if (kind === "done") {
      const next = this.waiting.get(value);
      this.waiting.delete(value);
      next ? this.ask(value, ...next) : this.showWaiting();
    } else if (kind === "cards") {
      for (const [row, card] of Object.entries(value)) this.cards.set(+row, card);
      this.fillCards();
    } else if (this.picture) {
      URL.revokeObjectURL(this.picture.src);
      this.picture.src = URL.createObjectURL(new Blob(buffers, { type: "image/svg+xml" }));
    }
  }

  set(values) {
    for (const [name, value] of Object.entries(values)) this.model.set(name, value);
    this.model.save_changes();
  }

  // The controls

  buildTools(tools) {
    this.colourMenu = element("select", element("label", tools, { textContent: "Colour by " }), { ariaLabel: "Colour by" });
    this.colourMenu.onchange = () => this.set({ by: this.colourMenu.value });
    this.search = element("input", tools, { type: "search", ariaLabel: "Find a word" });
    this.suggestions = element("datalist", tools, { id: `wb-pivots-${Math.random()}` });
    this.search.setAttribute("list", this.suggestions.id);
    const search = () => this.ask("search", this.search.value);
    // A word map would answer every half-typed word with "Did you mean", so it waits for Enter.
    this.search.oninput = () => (this.isOfWords && this.search.value) || search();
    this.search.onkeydown = (event) => event.key === "Enter" && this.isOfWords && search();
    this.typed = element("input", tools, { type: "search", placeholder: "Type a text to place it", ariaLabel: "Place a text" });
    this.typed.oninput = () => this.typed.value || this.ask("place", "");
    this.typed.onkeydown = (event) => event.key === "Enter" && this.ask("place", this.typed.value);

    this.buttons = element("span", tools, { className: "wb-map-buttons" });
    const button = (textContent, title, onclick) => element("button", this.buttons, { textContent, title, onclick });
    const useLasso = (isOn) => {
      this.plot?.set({ mouseMode: isOn ? "lasso" : "panZoom" });
      lasso.ariaPressed = String(isOn);
      pan.ariaPressed = String(!isOn);
      this.sheet.classList.toggle("wb-lasso", isOn);
    };
    const pan = button("Pan", "Drag to move the map", () => useLasso(false));
    const lasso = button("Lasso", "Drag around some points. Shift and a drag does it too", () => useLasso(true));
    pan.ariaPressed = "true";
    button("+", "Zoom in. After a click on the map, the wheel does it too", () => this.zoomBy(2)).ariaLabel = "Zoom in";
    button("−", "Zoom out", () => this.zoomBy(0.5)).ariaLabel = "Zoom out";
    button("All", "Show the whole map", () => this.plot.zoomToOrigin());
  }

  zoomBy(factor) {
    const { scale, x, y } = this.camera();
    this.plot.zoomToLocation([-x / scale, -y / scale], 1 / (scale * factor));
  }

  buildPlayer(player) {
    this.player = player;
    this.playButton = element("button", player, { textContent: "Play", onclick: () => this.play() });
    this.firstTitle = element("span", player);
    this.slider = element("input", player, { type: "range", min: 0, step: 0.01, ariaLabel: "Between the layouts" });
    this.lastTitle = element("span", player);
    this.slider.oninput = () => {
      this.movement = null;
      this.moveTo(this.slider.valueAsNumber);
    };
    this.slider.onchange = () => this.travel(Math.round(this.position)); // what is saved is always a real layout
    this.slider.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      this.travel(Math.max(0, Math.min(Math.round(this.position) + step, this.stops.length - 1)));
    };
  }

  // Movement

  // Calls `step` with 0 to 1 over some seconds. Gives false if another movement has taken over.
  async animate(seconds, step) {
    const mine = (this.movement = {});
    const started = performance.now();
    const isInstant = matchMedia("(prefers-reduced-motion: reduce)").matches || !this.plot;
    for (let t = 0; t < 1; ) {
      await nextFrame();
      if (this.movement !== mine) return false;
      t = isInstant ? 1 : Math.min((performance.now() - started) / (1000 * seconds || 1), 1);
      if (t === 1) this.movement = null;
      step(eased(t));
    }
    return true;
  }

  travel(stop) {
    const from = this.position;
    const pace = SECONDS / Math.sqrt(this.stops.length - 1 || 1);
    return this.animate(pace * Math.min(Math.abs(stop - from), 1), (t) => this.moveTo(from + t * (stop - from)));
  }

  async play() {
    const last = this.stops.length - 1;
    if (this.playButton.textContent === "Stop") return void this.travel(Math.round(this.position));
    this.playButton.textContent = "Stop";
    let goesOn = true;
    if (this.position >= last) {
      this.moveTo(0);
      goesOn = await this.animate(0.7, () => {});
    }
    while (goesOn && this.position < last) goesOn = await this.travel(Math.floor(this.position) + 1);
    this.playButton.textContent = "Play";
  }

  moveTo(position) {
    this.position = this.slider.value = position;
    const [from, to] = [Math.floor, Math.ceil].map((round) => this.stops[round(position)]);
    this.places = between(from.places, to.places, position % 1);
    this.mark = this.marks && between(this.marks[Math.floor(position)], this.marks[Math.ceil(position)], position % 1);
    if (Math.round(position) !== this.model.get("stop")) this.set({ stop: Math.round(position) });
    this.redraw();
  }

  // The points

  // jupyter-scatter refuses to draw while it is drawing, so requests that come meanwhile are merged into one.
  async redraw() {
    this.isBehind = true;
    if (this.isDrawing || !this.plot) return;
    this.isDrawing = true;
    while (this.isBehind && this.plot) {
      this.isBehind = false;
      const { places, codes, states } = this;
      if (!places.length || codes?.length !== places.length / 2) break;
      const points = Array.from(codes, (code, row) => [places[2 * row], places[2 * row + 1], code, states[row]]);
      // The lasso needs an index of the places, which is slow to make. So it is made only when they have come to rest.
      const keepsIndex = this.indexed?.length === places.length && (this.indexed === places || this.movement || this.position % 1);
      if (!keepsIndex) this.indexed = places;
      const spatialIndex = keepsIndex ? this.plot.get("spatialIndex") : undefined;
      this.drawn = places;
      await this.plot.draw(points, { zDataType: "categorical", wDataType: "categorical", spatialIndex });
      if (this.order) this.plot?.set({ pointOrder: this.order });
      this.order = null;
    }
    this.isDrawing = false;
    this.el.dataset.drawn = +(this.el.dataset.drawn ?? 0) + 1;
  }

  shade(colour) {
    const [red] = getComputedStyle(this.el).color.match(/[\d.]+/g) ?? [0];
    const isDark = red > 128; // the page's text is light
    this.el.classList.toggle("wb-dark", isDark);
    return isDark && colour.startsWith("#") ? lightened(colour) : colour;
  }

  repaint() {
    const { codes, legend } = this.model.get("paint");
    if (!codes) return;
    this.codes = numbers(Uint8Array, codes);
    const lit = new Set(this.lit);
    const isFiltered = lit.size > 0 || Boolean(this.model.get("pane").query && !this.isOfWords);
    const usual = (code) => FAINT + legend[code][2];
    this.states = this.codes.map((code, row) => (lit.has(row) ? LIT : isFiltered ? DIM : usual(code)));

    // Within a state the order is scattered, so that neither domain hides the other.
    const count = this.codes.length;
    const layers = [[], [], [], [], []];
    const stride = count % 7919 ? 7919 : 7907;
    for (let i = 0; i < count; i++) layers[this.states[(i * stride) % count]].push((i * stride) % count);
    this.order = layers.flat();
    const sizeFor = (some) => Math.max(1.6, Math.min(7, 24 / (some || 1) ** 0.22));
    const size = sizeFor(count);
    const plain = sizeFor(layers[PLAIN].length + layers[STRONG].length);
    this.plot?.set({
      colorBy: "valueA",
      pointColor: [...legend, legend[0]].map(([, colour]) => this.shade(colour)),
      opacityBy: "valueB",
      opacity: [lit.size > 50 ? 0.12 : 0.25, 0.2, layers[PLAIN].length > 5000 ? 0.5 : 0.75, 0.95, 0.95],
      sizeBy: "valueB",
      pointSize: [size, size, plain, plain + 1, Math.max(size, sizeFor(lit.size)) + 0.5],
    });
    this.redraw();

    this.colourMenu.value = this.model.get("by");
    this.legend.replaceChildren();
    legend.forEach(([name, colour], code) => {
      const onclick = () => this.choose([...this.codes.keys()].filter((row) => this.codes[row] === code));
      const entry = element("button", this.legend, { title: `Select “${name}”`, onclick });
      element("i", entry).style.background = this.shade(colour);
      entry.append(name);
    });
  }

  choose(rows) {
    this.lit = rows;
    this.search.value = "";
    this.repaint();
    this.ask("choose", rows);
  }

  // From the kernel's x and y to the square from −1 to 1, and back. The points fill the sheet, whatever its shape.
  fitted(places) {
    return places.map((value, i) => (1.86 * (value - this.frame[i % 2][0])) / this.frame[i % 2][1]);
  }

  unfitted(value, axis) {
    return (value * this.frame[axis][1]) / 1.86 + this.frame[axis][0];
  }

  showScene() {
    const { key, stops, colourings, suggestions = [], axes } = this.model.get("scene");
    this.el.classList.toggle("wb-empty", !stops);
    if (!stops) return;
    const all = stops.map((stop) => numbers(Float32Array, stop.places));
    this.isOfWords = this.el.classList.toggle("wb-words", Boolean(axes));
    if (key !== this.key) this.plot?.zoomToOrigin();
    if (key !== this.key || !axes) {
      this.frame = [0, 1].map((axis) => {
        let [low, high] = [Infinity, -Infinity];
        for (const places of all) {
          for (let i = axis; i < places.length; i += 2) [low, high] = [Math.min(low, places[i]), Math.max(high, places[i])];
        }
        return [(low + high) / 2, high - low || 1];
      });
    }
    const earlier = key === this.key && !axes ? this.places : [];
    this.key = key;
    this.stops = stops.map((stop, number) => ({ ...stop, places: this.fitted(all[number]) }));
    this.colourMenu.replaceChildren(...colourings.map(([value, name]) => new Option(name, value)));
    this.suggestions.replaceChildren(...suggestions.map((name) => new Option("pivot", name)));
    this.search.placeholder = axes ? "Find a word" : "Find a word or a pivot";
    this.typed.hidden = Boolean(axes);
    this.player.hidden = stops.length < 2;
    this.slider.max = stops.length - 1;
    this.firstTitle.textContent = stops[0].title;
    this.lastTitle.textContent = stops.at(-1).title;
    this.movement = this.marks = null;
    this.moveTo(this.model.get("stop"));
    const now = this.places;
    if (earlier.length === now.length) {
      this.places = earlier; // the same texts under another model: they move to their new places
      this.animate(SECONDS / 2, (t) => {
        this.places = between(earlier, now, t);
        this.redraw();
      });
    }
  }

  // What lies over the points

  camera() {
    const view = this.plot.get("cameraView");
    return { scale: view[0], x: view[12], y: view[13], width: this.sheet.clientWidth, height: this.sheet.clientHeight };
  }

  // Two functions: from the square to pixels, and back.
  projections() {
    const { scale, x, y, width, height } = this.camera();
    const half = height / 2;
    return [
      (across, up) => [width / 2 + (across * scale * width) / 2 + x * half, half - (up * scale + y) * half],
      (left, top) => [(left - width / 2 - x * half) / ((scale * width) / 2), (1 - top / half - y) / scale],
    ];
  }

  drawOverlay() {
    if (!this.plot || !this.drawn || this.drawn.length !== this.places.length) return;
    const [toPixels, fromPixels] = this.projections();
    const { scale, width, height } = this.camera();
    const at = (row) => toPixels(this.drawn[2 * row], this.drawn[2 * row + 1]);
    const put = (className, [left, top], textContent = "") => {
      const mark = element("span", this.overlay, { className, textContent });
      Object.assign(mark.style, { left: `${left}px`, top: `${top}px` });
      return mark;
    };
    this.overlay.replaceChildren();

    const { links = [] } = this.model.get("pane");
    const isTyped = this.lit[0] === this.drawn.length / 2;
    if (links.length && this.lit.length && (this.mark || !isTyped)) {
      const from = isTyped ? toPixels(...this.mark) : at(this.lit[0]);
      for (const to of links.map(at)) {
        const [across, down] = [to[0] - from[0], to[1] - from[1]];
        const turn = `${Math.atan2(down, across)}rad`;
        Object.assign(put("wb-map-link", from).style, { width: `${Math.hypot(across, down)}px`, rotate: turn });
        put("wb-map-ring wb-small", to);
      }
      if (!isTyped) put("wb-map-ring", from);
    } else if (!isTyped) {
      const isWord = this.isOfWords && this.model.get("pane").query;
      for (const row of isWord ? this.lit.slice(0, 1) : this.lit.length < 5 ? this.lit : []) put("wb-map-ring", at(row));
    }
    if (this.mark) put("wb-map-typed", toPixels(...this.mark));
    if (this.pointed != null && 2 * this.pointed < this.drawn.length) put("wb-map-ring", at(this.pointed));

    const stop = this.stops[Math.round(this.position)];
    const isLit = ([row]) => this.isOfWords && this.states?.[row] === LIT;
    this.labels = [];
    for (const label of [...stop.labels.filter(isLit), ...stop.labels.filter((one) => !isLit(one))]) {
      const [row, name, level] = label;
      const [x, y] = at(row);
      if (this.labels.length > (width * height) / AREA_OF_LABEL) break;
      if (scale < (ZOOM_OF_LEVEL[level] ?? 0) || x < 0 || x > width || y < 8 || y > height - 8) continue;
      const isBold = level === 0 || isLit(label);
      this.ruler.font = `${isBold ? "600" : "400"} 12px sans-serif`;
      const long = this.ruler.measureText(name).width + 4;
      const middle = Math.max(0, Math.min(x - long / 2, width - long));
      const offers = this.isOfWords ? [[x + 4, y], [x - 4 - long, y]] : [[middle, y], [middle, y - 15], [middle, y + 15]];
      if (isLit(label)) offers.push([middle, y - 13], [middle, y + 13]);
      const isFree = ([left, top]) =>
        left >= 0 && left + long <= width &&
        this.labels.every((other) => Math.abs(other.top - top) > 13 || left > other.left + other.long + 4 || other.left > left + long + 4);
      const place = offers.find(isFree);
      if (!place) continue;
      this.labels.push({ left: place[0], top: place[1], long, label });
      const mark = put("wb-map-label", place, name);
      mark.style.font = this.ruler.font;
      const fading = 1 - 2 * Math.abs(this.position - Math.round(this.position));
      mark.style.opacity = fading * (this.isOfWords && this.lit.length && !isBold ? 0.5 : 1);
    }

    const [[left, top], [right, bottom]] = [fromPixels(0, 0), fromPixels(width, height)];
    const zoom = { x: [left, right].map((end) => this.unfitted(end, 0)), y: [bottom, top].map((end) => this.unfitted(end, 1)) };
    const [across, up] = (this.model.get("scene").axes ?? []).map((title, axis) => {
      const ends = zoom["xy"[axis]].map((end) => end.toFixed(2).replace("-", "−"));
      return title.startsWith("UMAP") ? title : `${title}, from ${ends.join(" to ")}`;
    });
    element("small", this.overlay, { className: "wb-map-top", textContent: up ? `↑ ${up}` : stop.title });
    element("small", this.overlay, { className: "wb-map-bottom", textContent: across ? `${across} →` : this.measuresOf(stop) });
    const names = this.isOfWords ? [] : this.labels.map(({ label }) => label[1]);
    clearTimeout(this.reporting);
    this.reporting = setTimeout(() => this.set({ zoom, names }), 100);
  }

  measuresOf(stop) {
    const [first] = this.stops;
    const moved = ` · texts moved ${stop.moved.toFixed(2)} radii; a new seed moves them ${first.moved.toFixed(2)}`;
    return `domains mix ${stop["domains mix"].toFixed(2)}${stop === first ? "" : moved}`;
  }

  // The label and the point under the pointer.
  under(event) {
    const box = this.sheet.getBoundingClientRect();
    const [x, y] = [event.clientX - box.left - this.sheet.clientLeft, event.clientY - box.top - this.sheet.clientTop];
    const [toPixels] = this.projections();
    const [[x0, y0], [x1, y1]] = [toPixels(0, 0), toPixels(1, 1)];
    let [row, least] = [null, REACH];
    for (let i = 0; i < this.places.length; i += 2) {
      const across = Math.abs(x0 + this.places[i] * (x1 - x0) - x);
      if (across > REACH) continue;
      // A point that stands out is the likelier one to be meant.
      const distance = Math.hypot(across, y0 + this.places[i + 1] * (y1 - y0) - y) + (this.states[i / 2] < PLAIN ? 3 : 0);
      if (distance < least) [row, least] = [i / 2, distance];
    }
    const label = this.labels.find((one) => x >= one.left && x <= one.left + one.long && Math.abs(y - one.top) < 7)?.label;
    return { x, y, row, label };
  }

  point(row) {
    if (row === this.pointed) return;
    this.pointed = row;
    this.drawOverlay();
  }

  hover(event) {
    const { x, y, row, label } = event.buttons || !this.states ? {} : this.under(event);
    const shown = label ? (this.isOfWords ? label[0] : null) : row;
    this.sheet.classList.toggle("wb-pointing", Boolean(label) || row != null);
    this.point(shown);
    this.tooltip.hidden = shown == null;
    this.tooltip.replaceChildren();
    if (shown == null) return;
    element("p", this.tooltip).dataset.row = shown;
    const [isLeft, isHigh] = [x < this.sheet.clientWidth / 2, y < this.sheet.clientHeight / 2];
    const translate = `${isLeft ? "14px" : "calc(-100% - 14px)"} ${isHigh ? "8px" : "calc(-100% - 8px)"}`;
    Object.assign(this.tooltip.style, { left: `${x}px`, top: `${y}px`, translate });
    this.fillCards();
  }

  open(row) {
    this.isOfWords ? this.ask("name", row) : this.choose([row]);
  }

  listen(signal) {
    const on = (type, listener, capture = false) => this.sheet.addEventListener(type, listener, { signal, capture });
    let pressed = null; // where, as long as the pointer has stayed on the map since
    on("pointerdown", (event) => (pressed = [event.clientX, event.clientY]));
    on("mousedown", (event) => {
      event.stopPropagation(); // or with Shift, the notebook would select cells
      event.preventDefault();
      this.sheet.focus({ preventScroll: true });
    });
    on("pointermove", (event) => this.hover(event));
    on("pointerleave", () => {
      pressed = null;
      this.hover({ buttons: 1 });
    });
    // The page scrolls past a map that has not been clicked.
    on("wheel", (event) => pressed || event.ctrlKey || event.stopPropagation(), true);
    on("click", (event) => {
      event.stopPropagation();
      if (!pressed || Math.hypot(event.clientX - pressed[0], event.clientY - pressed[1]) > 3) return;
      const { row, label } = this.under(event);
      if (label) this.ask("name", label[0], ...label.slice(2));
      else if (row != null) this.open(row);
      else this.choose([]);
    }, true);
    on("keydown", (event) => event.key === "Escape" && this.choose([]));
    this.plot.subscribe("select", ({ points }) => {
      this.plot.deselect({ preventEvent: true });
      this.choose([...points].sort((a, b) => a - b));
    });
    this.plot.subscribe("draw", () => this.drawOverlay());
  }

  // The pane

  // Puts its text into every card on the page, and asks the kernel for those that it has not sent yet.
  fillCards() {
    const missing = [];
    for (const card of this.el.querySelectorAll("[data-row]")) {
      const [facts, text] = this.cards.get(+card.dataset.row) ?? [];
      if (facts === undefined) missing.push(+card.dataset.row);
      else card.replaceChildren(Object.assign(document.createElement("small"), { textContent: facts }), text);
    }
    if (missing.length) this.ask("read", missing);
  }

  showPane() {
    const { lit, query, typed, marks, problem, count, line, words = {}, shares, right, links, heading } = this.model.get("pane");
    const pane = this.pane;
    pane.replaceChildren();
    pane.scrollTop = 0;
    if (problem) element("p", pane, { textContent: problem, className: "wb-map-problem", role: "alert" });
    if (!lit || !this.model.get("scene").stops) return;
    this.lit = [...numbers(Int32Array, lit)];
    if (document.activeElement !== this.search) this.search.value = query;
    if (document.activeElement !== this.typed) this.typed.value = typed ?? "";
    this.marks = typed ? marks.map((place) => this.fitted(place)) : null;
    this.mark = this.marks?.[Math.round(this.position)];

    const ofTexts = (links ? "One text" : `${counted(count)} texts`) + (query ? ` with “${query}”` : "");
    const title = element("h5", pane, { textContent: this.isOfWords ? query || `${counted(count)} words` : ofTexts });
    if (this.lit.length || query) element("button", title, { textContent: "Clear", onclick: () => this.choose([]) });
    if (line) element("p", pane, { textContent: line });
    for (const [textContent, some] of Object.entries(words)) {
      element("h6", pane, { textContent });
      const list = element("div", pane, { className: "wb-map-words", textContent: some.length ? "" : "No word, beyond chance." });
      for (const word of some.slice(0, MOST_WORDS)) element("button", list, { textContent: word, onclick: () => this.ask("search", word) });
      if (some.length > MOST_WORDS) list.append(` and ${counted(some.length - MOST_WORDS)} more`);
    }
    if (shares) this.showShares(shares);
    if (right) this.showAccuracy(right);
    if (links) {
      this.showTexts("", this.lit);
      this.showTexts(heading, links);
    } else if (this.lit.length && !this.isOfWords) {
      const step = Math.max(1, this.lit.length / N_TEXTS); // evenly through the rows, which are in order of their domains
      this.showTexts("A few of them", this.lit.slice(0, N_TEXTS).map((_, i) => this.lit[Math.floor(i * step)]));
    }
    if (!this.lit.length && !query && this.plot) {
      const click = this.isOfWords ? "Click a word for its neighbours." : "Click a name for its region, or a point for its neighbours.";
      element("p", pane, { className: "wb-map-hint", textContent: `Point to read. ${click} Draw a lasso around any others. Zoom in for more names.` });
    }
  }

  // A bar for the domains, and one for the classes of the texts that have one.
  showShares(shares) {
    shares.forEach((counts, which) => {
      const parts = Object.entries(counts).filter(([name]) => name !== "no label");
      const total = parts.reduce((sum, [, count]) => sum + count, 0);
      if (!total) return;
      const said = parts.toSorted((a, b) => b[1] - a[1]).slice(0, 4).map(([name, count]) => `${percent(count / total)} ${name}`);
      element("small", this.pane, { textContent: said.join(", ") + (which ? ` (of ${counted(total)} labeled)` : "") });
      const bar = element("div", this.pane, { className: "wb-map-bar" });
      for (const [name, count] of parts.sort()) {
        const background = this.shade(this.model.get("scene").colours[which][name] ?? "#888888");
        Object.assign(element("span", bar, { title: name }).style, { flex: count, background });
      }
    });
  }

  showAccuracy(right) {
    const table = element("table", this.pane);
    const addRow = (tag, cells) => {
      const row = element("tr", table);
      for (const textContent of cells) element(tag, row, { textContent });
    };
    if (Object.keys(right).length) addRow("th", ["Accuracy", this.stops[0].title, this.stops.at(-1).title]);
    for (const [domain, [texts, ...shares]] of Object.entries(right)) {
      addRow("td", [`${counted(texts)} held-out ${domain}`, ...shares.map(percent)]);
    }
  }

  showTexts(heading, rows) {
    const section = element("div", this.pane, { className: "wb-map-texts" });
    if (heading) element("h6", section, { textContent: heading });
    for (const row of rows) {
      const card = element("p", section, { onclick: () => this.open(row), tabIndex: 0 });
      card.onkeydown = (event) => event.key === "Enter" && this.open(row);
      card.onpointerenter = () => this.point(row);
      card.onpointerleave = () => this.point(null);
      card.dataset.row = row;
    }
  }

  // A change may come with others, and they must agree. So all are shown together, once they have arrived.
  changed(name) {
    if (!this.changes) queueMicrotask(() => this.update());
    (this.changes ??= new Set()).add(name);
  }

  update() {
    const changes = this.changes;
    this.changes = null;
    if (changes.has("scene")) this.showScene();
    if (changes.has("pane") || changes.has("scene")) this.showPane();
    if (!this.model.get("scene").stops) return;
    this.cards.clear(); // they say what the model at this stop predicts
    this.fillCards();
    this.repaint();
    if (this.picture) this.ask("draw");
  }

  async start(signal) {
    const scatter = await scatterplot(this.points, this.model.get("library"));
    if (scatter) {
      this.plot = scatter.plot;
      this.listen(signal);
      const sizer = new ResizeObserver(() => {
        const { clientWidth: width, clientHeight: height } = this.sheet;
        if (width && height) this.plot.set({ width, height, aspectRatio: width / height });
      });
      sizer.observe(this.sheet);
      signal.onabort = () => {
        sizer.disconnect();
        this.plot = this.movement = null;
        scatter.destroy();
      };
    } else {
      element("small", this.points, { textContent: NO_WEBGL, role: "status" });
      this.picture = element("img", this.points, { alt: "The map" });
      this.buttons.hidden = true;
    }
    const listeners = ["scene", "paint", "pane"].map((name) => [`change:${name}`, () => this.changed(name)]);
    listeners.push(["msg:custom", (...message) => this.received(...message)]);
    listeners.push(["change:stop", () => this.model.get("stop") === Math.round(this.position) || this.changes || this.travel(this.model.get("stop"))]);
    for (const [event, listener] of listeners) this.model.on(event, listener);
    this.changed("scene");
  }
}

function render({ model, el }) {
  const removal = new AbortController();
  new LiveMap(model, el).start(removal.signal);
  return () => removal.abort();
}

export default { render };
