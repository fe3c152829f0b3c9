const SEARCHED = 12, PRINTED = 50;  // rows: the most that go without a search, and the most that always print
const DECIMAL = number(0.5)[1], collator = new Intl.Collator(document.documentElement.lang, { numeric: true });

// What a cell sorts by: a month's number, its first figure, or its text. A blank has nothing.
function order(cell, worded) {
  const text = cell.textContent.trim();
  if (cell.dataset.order) return +cell.dataset.order;
  if (text == BLANK) return null;
  const [, figure, after] = worded ? [] : text.match(/(−?\d(?:[\d.,'’]|\s(?=\d))*)(.*)/) ?? [];
  if (!figure) return text;
  const [, size] = MULTIPLIERS.find(([word]) => after.startsWith(word)) ?? ["", 1];
  return size * figure.replace(/\D/g, sign => ({ "−": "-", [DECIMAL]: "." })[sign] ?? "");
}

// Gives a table its sorting and, if it is long, its search.
function enliven(figure) {
  const body = figure.querySelector("tbody"), heads = [...figure.querySelectorAll("thead th")];
  const total = figure.matches(".total") ? [body.lastElementChild] : [];
  const written = [...body.rows].filter(row => !total.includes(row)), count = +figure.dataset.rows || written.length;
  const box = element("input", { type: "search", placeholder: say("filter"), ariaLabel: say("filter") });
  const status = element("span", { role: "status" }), button = element("button", { type: "button" }, say("show_all"));
  const more = element("p", { className: "note more" }, status, " ", button);
  let rows = written, most = count > 1.25 * figure.dataset.shown ? +figure.dataset.shown : Infinity, unpacking;

  const draw = (limit = most) => {
    const sought = seeker(box.value);
    let found = 0;
    for (const row of rows) row.hidden = !sought(row.folded ??= folded(row.cells[0].textContent)) || ++found > limit;
    body.replaceChildren(...rows.filter(row => !row.hidden || row.isConnected), ...total);
    const shown = Math.min(found, limit), all = unpacking ? found : count;
    status.textContent = say("showing", { shown: number(shown), all: number(count) });
    more.hidden = shown == count;
    button.hidden = shown >= all;
  };
  const unpack = async script => {
    if (script) written.push(...element("template", { innerHTML: await unpacked(script) }).content.children);
  };
  const withAllRows = change => async () => {
    await (unpacking ??= unpack(figure.querySelector("script")));
    change();
    draw();
  };

  const sortBy = head => {
    const worded = head.matches(".words"), turns = worded ? ["ascending", "descending"] : ["descending", "ascending"];
    const turn = turns[turns.indexOf(head.ariaSort) + 1], sign = turn == "ascending" ? 1 : -1;  // then as it was
    for (const other of heads) other.ariaSort = other == head ? turn ?? null : null;
    const keys = new Map(written.map(row => [row, order(row.cells[head.cellIndex], worded)]));
    const rank = key => key == null ? 2 : typeof key == "string" ? 1 : 0;
    const compare = (one, other) => rank(one) - rank(other) || sign * (rank(one) ? collator.compare(one, other) : one - other);
    rows = turn ? [...written].sort((one, other) => compare(keys.get(one), keys.get(other))) : written;
  };
  for (const head of count > 2 && !figure.matches(".words3") ? heads.filter(head => !head.matches(".spark")) : [])
    head.append(element("button", { type: "button", onclick: withAllRows(() => sortBy(head)) }, ...head.childNodes));

  if (!("rows" in figure.dataset) || count <= SEARCHED) return;
  box.oninput = withAllRows(() => {});
  button.onclick = withAllRows(() => most = Infinity);
  figure.querySelector(".scroll").before(box);
  figure.querySelector(".scroll").after(more);
  figure.redraw = printing => draw(printing && count <= PRINTED ? Infinity : most);
  draw();
}

for (const event of ["beforeprint", "afterprint"])
  addEventListener(event, () => document.querySelectorAll("figure.table").forEach(figure => figure.redraw?.(event == "beforeprint")));
document.querySelectorAll("figure.table").forEach(enliven);
