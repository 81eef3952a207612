// Buttons that ask the kernel for a file, and hand it to the browser as a download.

// A paper has one style, so all charts on the page share these, and a chart that is drawn again keeps them.
const chosen = (globalThis.workbenchFigureOptions ??= { size: "acl-column", width: "8.5cm", font: "", title: true, greyscale: false });
const CHANGED = "workbench-figure-options";

function addOptions(el, sizes, signal) {
  const add = (key, tag, name, properties = {}) => {
    const control = Object.assign(document.createElement(tag), { title: name }, properties);
    const property = control.type === "checkbox" ? "checked" : "value";
    if (property === "checked") {
      const label = el.appendChild(document.createElement("label"));
      label.append(control, name);
    } else {
      control.setAttribute("aria-label", name);
      el.append(control);
    }
    control.addEventListener("input", () => {
      chosen[key] = control[property];
      dispatchEvent(new Event(CHANGED));
    });
    updates.push(() => control[property] === chosen[key] || (control[property] = chosen[key]));
    return control;
  };
  const updates = [() => (width.hidden = chosen.size !== "")];
  add("size", "select", "Size").append(...sizes.map((name) => new Option(name, name)), new Option("width…", ""));
  const width = add("width", "input", "Width, in cm, mm, in or pt", { size: 5 });
  add("font", "select", "Font").append(new Option("sans", ""), new Option("serif", "serif"));
  add("title", "input", "title", { type: "checkbox" });
  add("greyscale", "input", "greyscale", { type: "checkbox" });
  const update = () => updates.forEach((one) => one());
  addEventListener(CHANGED, update, { signal });
  update();
}

function render({ model, el: root }) {
  const label = model.get("label");
  const menu = root.appendChild(document.createElement(label ? "section" : "details"));
  menu.className = "wb-save";
  if (!label) menu.appendChild(document.createElement("summary")).textContent = "Save";
  const el = menu.appendChild(document.createElement("div"));
  el.append(label);
  const view = Math.random();
  const sizes = model.get("sizes");
  const removal = new AbortController();
  for (const kind of model.get("kinds")) {
    const button = el.appendChild(document.createElement("button"));
    button.textContent = kind === "exact csv" ? "Exact copy" : kind.toUpperCase();
    if (sizes.length && kind === "csv") button.title = "The data that the chart draws";
    button.addEventListener("click", () => {
      const { size, width, ...style } = chosen;
      problem.textContent = "Saving, as soon as the kernel is free…";
      model.send({ kind, options: sizes.length ? { size: size || width, ...style } : {}, view });
    });
  }
  if (sizes.length) addOptions(el, sizes, removal.signal);
  const problem = el.appendChild(document.createElement("span"));
  el.appendChild(document.createElement("span")).textContent = model.get("caveat");

  model.on("msg:custom", (message, buffers) => {
    if (message.view !== view) return;
    problem.textContent = message.problem ?? "";
    if (message.problem) return;
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob(buffers));
    link.download = message.name;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  });
  return () => removal.abort();
}

export default { render };
