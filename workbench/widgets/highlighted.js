// A text whose words are shaded by what they add to a model's answer. Everything is set as text, never as HTML.
function render({ model, el }) {
  el.className = "wb-highlighted mathjax_ignore tex2jax_ignore";
  const heading = el.appendChild(document.createElement("p"));
  heading.append(Object.assign(document.createElement("b"), { textContent: model.get("verdict") }));
  for (const [name, colour] of model.get("legend")) {
    const key = heading.appendChild(document.createElement("span"));
    key.textContent = name;
    key.style.cssText = `margin-left: 0.8em; border-bottom: 3px solid ${colour};`;
  }
  const body = el.appendChild(document.createElement("div"));
  body.style.cssText = "line-height: 1.7; max-height: 15em; overflow-y: auto; white-space: pre-wrap;";
  for (const [piece, word, shade, hint] of model.get("pieces")) {
    const span = body.appendChild(document.createElement("span"));
    span.textContent = piece;
    if (!word) continue;
    span.title = hint;
    span.dataset.word = word;
    span.style.cssText = `background: ${shade}; border-radius: 3px; cursor: pointer;`;
    span.addEventListener("click", () => model.send(word));
  }
}

export default { render };
