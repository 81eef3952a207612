// A table that sorts, searches and reports clicks. Every cell is set as text, never as markup.
const PAGE = 300;

function element(tag, parent, text) {
  const node = parent.appendChild(document.createElement(tag));
  if (text !== undefined) node.textContent = text;
  return node;
}

function render({ model, el }) {
  const columns = model.get("columns");
  const rows = model.get("rows").map((cells, index) => ({ cells, index, keys: model.get("order")[index] }));
  const numeric = model.get("numeric");
  let column = -1;
  let direction = 1;

  el.classList.add("wb-table", "mathjax_ignore", "tex2jax_ignore");
  el.classList.toggle("wb-clickable", model.get("clickable"));
  const search = element("input", el);
  Object.assign(search, { type: "search", placeholder: "Search", hidden: rows.length <= 12 });
  search.setAttribute("aria-label", "Search the table");
  search.addEventListener("input", draw);
  const table = element("table", element("div", el));
  const head = element("tr", element("thead", table));
  const body = element("tbody", table);
  const count = element("small", el);

  function activate(node, action) {
    node.tabIndex = 0;
    node.addEventListener("click", action);
    node.addEventListener("keydown", (event) => event.key === "Enter" && action());
  }

  columns.forEach((name, i) => {
    const header = element("th", head, name);
    header.classList.toggle("wb-number", numeric[i]);
    activate(header, () => {
      direction = column === i ? -direction : numeric[i] ? -1 : 1;
      column = i;
      for (const other of head.children) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      draw();
    });
  });

  function draw() {
    const query = search.value.toLowerCase();
    const found = rows.filter((row) => row.cells.some((cell) => cell.toLowerCase().includes(query)));
    if (column >= 0) found.sort((a, b) => direction * (a.keys[column] - b.keys[column]));
    body.replaceChildren();
    for (const row of found.slice(0, PAGE)) {
      const line = element("tr", body);
      line.classList.toggle("wb-selected", row.index === model.get("selected"));
      row.cells.forEach((cell, i) => element("td", line, cell).classList.toggle("wb-number", numeric[i]));
      if (model.get("clickable")) {
        activate(line, () => {
          model.set("selected", row.index);
          model.save_changes();
        });
      }
    }
    const visible = Math.min(found.length, PAGE);
    const total = model.get("total");
    count.textContent = total === 0 ? "No rows." : visible < total ? `Showing ${visible} of ${total} rows.` : "";
  }

  model.on("change:selected", draw);
  draw();
}

export default { render };
