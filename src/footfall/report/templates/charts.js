// The exact figures of one step of a chart: under the pointer or a finger, or chosen with the arrow keys.
function readOut(frame, figures) {
  const { headings, layers, figures: own } = JSON.parse(frame.dataset.readout), plot = frame.querySelector(".plot");
  figures ??= own;
  const cursor = element("div", { className: "cursor", hidden: true });
  const box = element("div", { className: "readout", role: "status" });
  const lines = step => layers.flatMap(({ label, bars, steps, slots }) => {
    const ends = slots.map(side => figures[side[steps.indexOf(step)]]);
    if (ends.some(end => end == null)) return [];
    const [low, high] = [Math.min(...ends), Math.max(...ends)].map(number);
    const text = bars ? number(+(ends[0] - ends[1]).toPrecision(12)) : ends.length > 1 ? say("range", { low, high }) : low;
    return element("p", {}, element("span", {}, label), " ", element("span", {}, text));
  });
  let at;
  const show = step => {
    at = step == null ? null : Math.max(0, Math.min(headings.length - 1, step));
    cursor.hidden = at == null;
    if (at == null) return box.replaceChildren();
    box.replaceChildren(element("b", {}, headings[at]), ...lines(at));
    const outer = frame.getBoundingClientRect(), left = plot.getBoundingClientRect().left - outer.left;
    const x = left + (at + 0.5) / headings.length * plot.clientWidth, width = box.offsetWidth;
    const beside = x > outer.width / 2 ? x - width - 12 : x + 12;
    cursor.style.left = `${x}px`;
    box.style.left = `${Math.max(8 - outer.left, Math.min(beside, document.body.clientWidth - 8 - outer.left - width))}px`;
  };
  frame.onpointermove = frame.onpointerdown = ({ clientX }) =>
    show(Math.floor((clientX - plot.getBoundingClientRect().left) / plot.clientWidth * headings.length));
  frame.onpointerleave = ({ pointerType }) => pointerType == "mouse" && show(null);
  frame.onfocus = () => show(at ?? layers[0]?.steps.at(-1));
  frame.onblur = frame.onpointercancel = () => show(null);
  frame.onkeydown = event => {
    const from = at ?? 0;
    const to = { ArrowLeft: from - 1, ArrowRight: from + 1, PageUp: from - 12, PageDown: from + 12, Home: 0, End: Infinity, Escape: null };
    if (!(event.key in to) || event.altKey || event.metaKey) return;
    event.preventDefault();
    show(to[event.key]);
  };
  Object.assign(frame, { tabIndex: 0, role: "group", ariaLabel: say("chart", { title: plot.ariaLabel }) });
  frame.append(cursor, box);
}

// A stencil is a chart that charts.py has laid out but for its heights, which one series' figures now give.
function fillStencil(figure, figures) {
  const { axes, outlines, picks: [pick, ...picks], needs } = JSON.parse(figure.dataset.stencil);
  if (needs.length && needs.every(slot => figures[slot] == null)) return figure.remove();
  const [low, high, letters, gridlines] = axes[figures[pick]], plot = figure.querySelector(".plot");
  const marks = plot.querySelector(".marks"), height = marks.viewBox.baseVal.height;
  plot.insertAdjacentHTML("afterbegin", gridlines);
  plot.style.setProperty("--labels", letters);
  picks.forEach((slot, layer) => marks.children[layer].setAttribute("d", outlines[layer][figures[slot]]
    .replace(/\{(\d+)\}/g, (_, own) => (height * (high - figures[own]) / (high - low)).toFixed())));
  for (const swatch of figure.querySelectorAll(".legend path"))
    if (!marks.querySelector(`[class="${swatch.classList}"]:not([d=""])`)) swatch.closest("li").remove();
  delete figure.dataset.stencil;
  readOut(figure.querySelector(".frame"), figures);
}

for (const frame of document.querySelectorAll(".frame")) readOut(frame);
