// Shows the page of rows that the kernel sends. Every cell is set as text, never as markup.

function element(tag, parent, text) {
  const node = parent.appendChild(document.createElement(tag));
  if (text !== undefined) node.textContent = text;
  return node;
}

function activate(node, action) {
  node.tabIndex = 0;
  node.addEventListener("click", action);
  node.addEventListener("keydown", (event) => event.key === "Enter" && action());
}

function render({ model, el }) {
  const { columns, numeric, clickable, search: placeholder } = model.get("layout_of");
  const ask = (changes) => {
    for (const [name, value] of Object.entries(changes)) model.set(name, value);
    model.save_changes();
  };

  el.classList.add("wb-table", "mathjax_ignore", "tex2jax_ignore");
  el.classList.toggle("wb-clickable", clickable);
  const search = Object.assign(element("input", el), { type: "search", placeholder, value: model.get("query") });
  search.setAttribute("aria-label", "Search the table");
  search.addEventListener("input", () => ask({ query: search.value, page: 0 }));
  const frame = element("div", el);
  const table = element("table", frame);
  const head = element("tr", element("thead", table));
  const body = element("tbody", table);
  const foot = element("small", el);
  const [previous, next] = [["Previous", -1], ["Next", 1]].map(([name, step]) => {
    const button = element("button", foot, name);
    button.addEventListener("click", () => ask({ page: model.get("view").page + step }));
    return button;
  });
  const count = element("span", foot);

  columns.forEach((name, i) => {
    const header = element("th", head, name);
    header.classList.toggle("wb-number", numeric[i]);
    activate(header, () => {
      const [column, ascending] = model.get("order");
      ask({ order: [name, column === name ? !ascending : !numeric[i]], page: 0 });
    });
  });

  function mark() {
    const view = model.get("view");
    const isAnswered = JSON.stringify(view.asked) === JSON.stringify(["query", "order", "page"].map((k) => model.get(k)));
    el.classList.toggle("wb-waiting", !isAnswered);
    count.textContent = isAnswered ? view.count : "Waiting for the kernel…";
    view.positions.forEach((row, i) => body.children[i]?.classList.toggle("wb-selected", row === model.get("selected")));
  }

  function draw() {
    const view = model.get("view");
    const [column, ascending] = view.asked[1];
    columns.forEach((name, i) => {
      if (name === column) head.children[i].setAttribute("aria-sort", ascending ? "ascending" : "descending");
      else head.children[i].removeAttribute("aria-sort");
    });
    body.replaceChildren();
    view.rows.forEach((cells, row) => {
      const line = element("tr", body);
      cells.forEach((cell, i) => element("td", line, cell).classList.toggle("wb-number", numeric[i]));
      if (clickable) activate(line, () => ask({ selected: view.positions[row] }));
    });
    frame.scrollTop = 0;
    search.hidden = !view.searchable;
    previous.hidden = next.hidden = view.last === 0;
    previous.disabled = view.page === 0;
    next.disabled = view.page === view.last;
    mark();
  }

  model.on("change:view", draw);
  for (const name of ["selected", "query", "order", "page"]) model.on(`change:${name}`, mark);
  draw();
}

export default { render };
