// Lives in a panel. It tells the kernel whether the panel is in view, and says so when the kernel keeps it waiting.

const PATIENCE = 400; // milliseconds
const CLICKABLE = ".widget-slider, button, .wb-clickable tr, [data-word]";

function render({ model, el }) {
  el.className = "wb-lookout";
  el.role = "status";
  el.style.cssText = "font-style: italic; color: var(--jp-warn-color0, #b45309); margin: 0;";
  let timer = null;
  let asked = 0;

  // The kernel answers messages in order. So the answer to this one comes when it has dealt with the control.
  function ask() {
    timer ??= setTimeout(() => (el.textContent = "Waiting for the kernel…"), PATIENCE);
    const number = ++asked;
    setTimeout(() => model.send(number), 50);
  }
  model.on("msg:custom", (number) => {
    if (number !== asked) return;
    clearTimeout(timer);
    timer = null;
    el.textContent = "";
  });

  const watcher = new IntersectionObserver((entries) => {
    model.set("in_view", entries.at(-1).isIntersecting);
    model.save_changes();
  });
  const removal = new AbortController();
  let frame = requestAnimationFrame(function attach() {
    const panel = el.closest(".wb-panel");
    if (!panel) return (frame = requestAnimationFrame(attach));
    watcher.observe(panel);
    const options = { signal: removal.signal };
    panel.addEventListener("change", ask, options);
    panel.addEventListener("pointerup", (event) => event.target.closest(CLICKABLE) && ask(), options);
  });
  return () => {
    cancelAnimationFrame(frame);
    watcher.disconnect();
    removal.abort();
  };
}

export default { render };
