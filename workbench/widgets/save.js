// Buttons that ask the kernel for a file, and hand it to the browser as a download.
function render({ model, el: root }) {
  const el = root.appendChild(document.createElement("div"));
  const view = Math.random();
  el.style.cssText = "display: flex; gap: 4px; align-items: center; margin: 4px 0 10px; font-size: 12px; color: var(--jp-ui-font-color2);";
  el.append(model.get("label"));
  const look = "font-size: 11px; padding: 2px 8px; cursor: pointer; color: var(--jp-ui-font-color1); " +
    "background: var(--jp-layout-color2); border: 1px solid var(--jp-border-color2); border-radius: 3px;";
  const size = document.createElement("select");
  size.setAttribute("aria-label", "Size");
  for (const name of model.get("sizes")) size.add(new Option(`${name} size`, name));
  for (const kind of model.get("kinds")) {
    const button = el.appendChild(document.createElement("button"));
    button.textContent = kind.toUpperCase();
    button.style.cssText = look;
    button.addEventListener("click", () => model.send({ kind, size: size.value, view }));
  }
  if (size.length) el.appendChild(size).style.cssText = look;
  const problem = el.appendChild(document.createElement("span"));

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
}

export default { render };
