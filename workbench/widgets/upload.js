// A button that sends a file to the kernel in pieces: Jupyter drops the connection at a message of 10 MB.
const PIECE = 2 ** 21;

function render({ model, el }) {
  const input = Object.assign(document.createElement("input"), { type: "file", hidden: true });
  const button = Object.assign(document.createElement("button"), {
    className: "jupyter-button jupyter-widgets widget-button",
    textContent: `${model.get("label")} (up to ${model.get("limit") / 1e6} MB)`,
  });
  const state = document.createElement("span");
  button.style.width = "auto";
  state.style.marginLeft = "6px";
  el.append(input, button, state);
  const showName = () => (state.textContent = model.get("name"));
  let file, upload;

  async function send(offset) {
    const piece = { upload, name: file.name, size: file.size, offset };
    state.textContent = `${file.name}: ${Math.floor((100 * offset) / (file.size || 1))}% sent, more when the kernel is free`;
    try {
      const content = file.size > model.get("limit") ? new Blob() : file.slice(offset, offset + PIECE);
      model.send(piece, undefined, [await content.arrayBuffer()]);
    } catch (error) {
      state.textContent = `${piece.name} could not be read (${error.name}). Choose it again.`;
    }
  }

  button.addEventListener("click", () => {
    input.value = ""; // or the same file, once corrected, could not be chosen again
    input.click();
  });
  input.addEventListener("change", () => {
    if (!input.files.length) return;
    [file, upload] = [input.files[0], Math.random()];
    send(0);
  });
  model.on("msg:custom", (message) => message.upload === upload && (message.next ? send(message.next) : showName()));
  model.on("change:name", showName);
  showName();
}

export default { render };
