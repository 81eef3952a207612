// One text, a key for each class, skip and undo. Every action names its card, so none can land on another text.

// A class that is a digit has that key. The others get the digits that are left, in the order of the keyboard.
function keysOf(classes) {
  const own = classes.map((name) => /^\+?(\d)(\.0)?$/.exec(name)?.[1]);
  const left = [..."1234567890"].filter((digit) => !own.includes(digit));
  return own.map((digit) => digit ?? left.shift() ?? "");
}

function render({ model, el: root }) {
  const add = (parent, tag, style = "", text = "") =>
    Object.assign(parent.appendChild(document.createElement(tag)), { textContent: text, style });
  const el = add(root, "div", "border: 1px solid var(--jp-border-color1, #80808080); border-radius: 4px; padding: 10px; margin: 4px 2px; max-width: 100ch; color: var(--jp-ui-font-color1, inherit);");
  Object.assign(el, { tabIndex: 0, className: "wb-card mathjax_ignore tex2jax_ignore" });
  el.dataset.lmSuppressShortcuts = "true"; // or JupyterLab would take 1 for "make this cell a heading"
  const heading = add(el, "div", "font-size: 12px; color: var(--jp-ui-font-color2, inherit);");
  const text = add(el, "div", "white-space: pre-wrap; overflow-wrap: anywhere; height: 8em; overflow-y: auto; margin: 8px 0; font-size: 15px; line-height: 1.5;");
  Object.assign(text, { className: "wb-card-text", dir: "auto" });
  const buttons = add(el, "div", "display: flex; flex-wrap: wrap; gap: 6px;");
  const fresh = add(el, "input", "margin-top: 8px; width: 24em; max-width: 95%;");
  Object.assign(fresh, { placeholder: "Another class (N): type its name, then Enter", ariaLabel: "Another class" });
  const status = add(el, "div", "margin-top: 8px; font-size: 12px;");
  status.setAttribute("role", "status");
  let keys = {};

  function send(action, value = null) {
    if (el.ariaBusy === "true") return; // the next text is not on the screen yet
    el.ariaBusy = "true";
    text.style.opacity = 0.4;
    status.textContent = "Working… Keys do nothing until the next text is here.";
    model.send({ turn: model.get("card").turn, action, value });
    el.focus({ preventScroll: true });
  }

  function draw() {
    const card = model.get("card");
    el.ariaBusy = "false";
    [heading.textContent, text.textContent, status.textContent] = [card.heading, card.text, card.status];
    [text.style.opacity, text.scrollTop] = [1, 0];
    status.style.color = card.problem ? "var(--jp-error-color1, #e53935)" : "";
    const digits = keysOf(card.classes);
    const actions = card.classes.map((name, i) => [name, digits[i], () => send("label", i)]);
    actions.push(["Skip", "s", () => send("skip")], ["Undo", "u", () => send("undo")]);
    buttons.replaceChildren();
    keys = { n: () => fresh.focus() };
    for (const [name, key, act] of actions) {
      const button = add(buttons, "button", "width: auto; padding: 0 12px;", key ? `${name} (${key.toUpperCase()})` : name);
      Object.assign(button, { className: "jupyter-button", onclick: act });
      keys[key] = act;
    }
  }

  el.addEventListener("keydown", (event) => {
    event.stopPropagation();
    if (event.target === fresh) {
      if (event.key !== "Enter" || event.isComposing || !fresh.value.trim() || el.ariaBusy === "true") return;
      send("new", fresh.value);
      fresh.value = "";
    } else if (keys[event.key.toLowerCase()] && !(event.ctrlKey || event.metaKey || event.altKey || event.repeat)) {
      event.preventDefault();
      keys[event.key.toLowerCase()]();
    }
  });
  model.on("change:card", draw);
  draw();
}

export default { render };
