// The pivot editor. The kernel computes everything; this draws its view, always as text and never as markup.

function element(tag, parent, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function render({ model, el }) {
  el.className = "wb-pivots mathjax_ignore tex2jax_ignore";
  const left = element("section", el);
  const right = element("section", el);

  // One edit is under way at a time. Of the slider's positions that come meanwhile, only the last is sent.
  let queue = [];
  let isWaiting = false;
  function sendNext() {
    isWaiting = queue.length > 0;
    el.classList.toggle("wb-waiting", isWaiting);
    if (isWaiting) model.send(queue.shift());
  }
  function edit(what, value = null) {
    queue = [...queue.filter(([other]) => what !== "resize" || other !== "resize"), [what, value]];
    if (!isWaiting) sendNext();
  }

  const sizer = element("label", left);
  const count = element("span", sizer);
  const slider = element("input", sizer, { type: "range", min: 1, ariaLabel: "Number of pivots" });
  slider.addEventListener("input", () => edit("resize", slider.valueAsNumber));
  const tools = element("div", left, { className: "wb-tools" });
  const adder = element("input", tools, { placeholder: "Add pivots, between commas", ariaLabel: "Add pivots" });
  adder.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !adder.value.trim()) return;
    edit("add", adder.value);
    adder.value = "";
  });
  element("button", tools, { textContent: "Undo the edits", onclick: () => edit("undo") });
  const suggestion = element("button", left, { className: "wb-suggestion", onclick: () => edit("add", model.get("suggested")) });
  const key = element("small", left);
  const list = element("ol", left);

  function drawSuggestion() {
    const name = model.get("suggested");
    suggestion.textContent = name ? `Add “${name}”, which helps the source most` : "No pivot to suggest";
    suggestion.disabled = !name;
  }

  function drawList({ rows, classes, selected, slider: range }) {
    count.textContent = `${rows.filter((row) => row[3] !== null).length} pivots`;
    slider.hidden = !range;
    if (range) slider.max = range[1];
    if (range && !queue.length) slider.value = range[0];
    key.replaceChildren("Bar: how much it counts. It leans to ");
    for (const [name, colour] of classes.slice(0, 6)) {
      element("span", key, { textContent: name }).style.borderBottom = `3px solid ${colour}`;
    }
    const largest = Math.max(...rows.map((row) => row[3] ?? 0), 1e-9);
    const focused = document.activeElement?.ariaLabel;
    const scrolled = list.scrollTop;
    list.replaceChildren();
    for (const [name, written, leans, counts] of rows) {
      const isStruck = counts === null;
      const row = element("li", list, { title: `Leans to ${classes[leans][0]}` });
      row.classList.toggle("wb-struck", isStruck);
      row.classList.toggle("wb-selected", name === selected);
      const ariaLabel = `${isStruck ? "Put back" : "Strike out"} ${name}`;
      const toggle = element("button", row, { textContent: isStruck ? "↺" : "×", ariaLabel, onclick: () => edit("strike", name) });
      const label = element("button", row, { textContent: written, ariaLabel: `Show ${name}`, onclick: () => edit("select", name) });
      element("span", row).style.cssText = `width: ${(42 * (counts ?? 0)) / largest}%; background: ${classes[leans][1]};`;
      for (const button of [toggle, label]) {
        if (focused?.endsWith(` ${name}`) && focused.startsWith("Show") === (button === label)) button.focus({ preventScroll: true });
      }
    }
    list.scrollTop = scrolled;
  }

  function drawResults({ remark, scores, lexicon, texts, classes }) {
    right.replaceChildren();
    if (remark) element("p", right, { textContent: remark, className: "wb-remark", role: "status" });
    if (!scores) return;
    const figures = element("div", right, { className: "wb-scores" });
    for (const [title, accuracy, change] of scores) {
      const cell = element("div", figures);
      element("small", cell, { textContent: title });
      element("b", cell, { textContent: accuracy.toFixed(3) });
      const signed = `${change < 0 ? "−" : "+"}${Math.abs(change).toFixed(3)}`;
      element("span", cell, { textContent: change ? ` ${signed} from the first list` : " accuracy" });
    }
    element("h5", right, { textContent: lexicon.title });
    const columns = element("div", right, { className: "wb-lexicon" });
    const heaviest = Math.max(...lexicon.lists.flat().map(([, weight]) => Math.abs(weight)));
    lexicon.lists.forEach((words, number) => {
      if (!words.length) return;
      const column = element("ul", columns);
      element("small", element("li", column), { textContent: classes[number][0] });
      for (const [word, weight] of words) {
        const line = element("li", column, { textContent: word, title: `Weight ${weight.toFixed(2)}` });
        const end = `${(100 * Math.abs(weight)) / heaviest}%`;
        line.style.background = `linear-gradient(to right, ${classes[number][1]}55 ${end}, transparent ${end})`;
      }
    });
    if (!columns.children.length) element("small", columns, { textContent: "The pools' texts support none beyond chance." });
    element("h5", right, { textContent: texts.title });
    for (const [lead, text] of texts.lines) {
      const line = element("p", right);
      element("b", line, { textContent: `${lead}: ` });
      line.append(text);
    }
  }

  function draw() {
    drawList(model.get("view"));
    drawResults(model.get("view"));
    el.dataset.view = model.get("view").number;
    sendNext();
  }

  model.on("change:view", draw);
  model.on("change:suggested", drawSuggestion);
  draw();
  drawSuggestion();
}

export default { render };
