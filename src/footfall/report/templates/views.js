// A series' view is one template, whose markers are filled from that series' figures. See views.py.
const MARKER = /\ue000(\w+) (\d+)\ue001/g, FOUND = 8;  // series that the search offers
const report = document.getElementById("report"), view = document.getElementById("view");
const signed = writer({ maximumSignificantDigits: 3, signDisplay: "exceptZero" }), estimate = writer({ maximumSignificantDigits: 3 });
const STYLES = {
  count: number, number, estimate, effect: signed,
  share: figure => say("percent", { figure: estimate(figure) }),
  change: figure => say("percent", { figure: signed(figure) }),
};

let loading;
const loaded = () => loading ??= unpacked(document.getElementById("views")).then(text => {
  const [views, figures] = JSON.parse(text), labels = new Map(Object.entries(views.labels));
  return { ...views, figures, labels: views.names.map(name => labels.get(name) ?? name) };
});
const link = (views, place) => element("a", { href: `#series=${encodeURIComponent(views.names[place])}` }, views.labels[place]);

// Fills the markers under a node, and classes each element that had any as "filled" or "blank".
function fill(root, views, place) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), nodes = [];
  while (walker.nextNode()) if (walker.currentNode.data.match(MARKER)) nodes.push(walker.currentNode);
  for (const node of nodes) {
    let filled = false;
    const text = node.data.replace(MARKER, (_, style, slot) => {
      const value = style == "text" ? views.texts[slot][place] || null : views.figures[place][slot];
      filled ||= value != null;
      return value == null ? BLANK : STYLES[style]?.(value) ?? value;
    });
    node.parentNode.classList.add(filled ? "filled" : "blank");
    node.data = filled ? text : BLANK;
  }
  return root;
}

function dropBlanks(root) {
  const drop = selector => root.querySelectorAll(selector).forEach(node => node.remove());
  for (const part of root.querySelectorAll("tbody tr, .points > div"))
    if (part.querySelector(".blank") && !part.querySelector(".filled")) part.remove();
  for (const table of root.querySelectorAll("table")) {
    const rows = [...table.tBodies[0].rows];
    for (const { cellIndex } of [...table.rows[0].cells].reverse())
      if (rows.every(row => row.cells[cellIndex].textContent.trim() == BLANK))
        for (const row of table.rows) row.deleteCell(cellIndex);
    if (!rows.length) table.closest("figure").remove();
  }
  drop("p.blank");
  drop(".points:not(:has(div))");
  drop("section:not(:has(.filled, figure))");
}

function seriesView(views, place) {
  const root = element("template", { innerHTML: views.template }).content, parts = root.querySelector(".parts");
  const pattern = parts.querySelector("tbody tr");
  pattern.remove();
  fill(root, views, place);
  views.totals.forEach((totals, part) => {
    if (!totals.includes(place)) return;
    const row = parts.querySelector("tbody").appendChild(fill(pattern.cloneNode(true), views, part));
    row.cells[0].replaceChildren(link(views, part));
    row.cells[0].className = "filled";
  });
  parts.dataset.rows = parts.querySelector("tbody").rows.length;
  const own = document.adoptNode(root);
  for (const figure of own.querySelectorAll("[data-stencil]")) fillStencil(figure, views.figures[place]);
  dropBlanks(own);
  own.querySelectorAll("figure.table").forEach(enliven);
  return own;
}

const home = { title: document.title, scroll: 0, focus: null };
async function route() {
  const wasOpen = !view.hidden, name = location.hash.startsWith("#series=") && new URLSearchParams(location.hash.slice(1)).get("series");
  if (name === false) {
    view.hidden = true;
    report.hidden = false;
    document.title = home.title;
    if (!wasOpen) return;
    view.replaceChildren();
    home.focus?.focus({ preventScroll: true });
    return requestAnimationFrame(() => scrollTo(0, home.scroll));
  }
  if (!wasOpen) Object.assign(home, { scroll: scrollY, focus: document.activeElement });
  const views = await loaded(), place = views.names.indexOf(name), label = views.labels[place] ?? name;
  const trail = element("nav", { className: "trail", ariaLabel: say("trail") }, element("a", { href: "#", className: "back" }, say("back")));
  if (views.totals[place]?.length)
    trail.append(element("span", {}, say("part_of"), ...views.totals[place].map(total => link(views, total))));
  const heading = element("h2", { className: "name", tabIndex: -1 }, label);
  const missing = element("p", {}, say("missing", { count: number(views.names.length) }));
  view.replaceChildren(trail, heading, place < 0 ? missing : seriesView(views, place));
  report.hidden = true;
  view.hidden = false;
  document.title = `${label} · ${home.title}`;
  heading.focus({ preventScroll: true });
  scrollTo(0, 0);
}

function offerSeries(finder) {
  const [box, list] = finder.children;
  let names;
  box.oninput = box.onfocus = async () => {
    const views = await loaded(), sought = seeker(box.value), whole = folded(box.value).trim();
    names ??= views.labels.map(folded);
    const found = [...names.keys()].filter(place => sought(names[place]));
    found.sort((one, other) => (names[other] == whole) - (names[one] == whole));
    const status = say("found", { shown: number(Math.min(FOUND, found.length)), all: number(found.length) });
    const note = element("p", { role: "status" }, found.length > FOUND ? status : found.length ? "" : say("nothing"));
    list.replaceChildren(...found.slice(0, FOUND).map(place => link(views, place)), note);
    list.hidden = !finder.contains(document.activeElement);
  };
  finder.onkeydown = event => {
    const stops = [box, ...list.querySelectorAll("a")], at = stops.indexOf(event.target);
    if (event.key == "Enter" && !at) stops[1]?.click();
    else if (event.key == "Escape") list.hidden = true;
    else if (event.key == "ArrowDown" || event.key == "ArrowUp") stops[at + (event.key == "ArrowUp" ? -1 : 1)]?.focus();
    else return;
    event.preventDefault();
  };
  list.onmousedown = event => event.preventDefault();  // the box keeps the focus until the click is through
  list.onclick = () => {
    box.value = "";
    list.hidden = true;
  };
  finder.addEventListener("focusout", event => list.hidden ||= !finder.contains(event.relatedTarget));
  finder.hidden = false;
}

if (document.getElementById("views")) {
  addEventListener("hashchange", route);
  route();
  document.querySelectorAll(".finder").forEach(offerSeries);
}
