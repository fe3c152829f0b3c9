for (const box of document.querySelectorAll("input[type=search]")) {
  const figure = box.parentNode, more = figure.querySelector(".more"), button = more.querySelector("button");
  const folded = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
  const rows = [...figure.querySelector("tbody").rows].map(row => [row, folded(row.cells[0].textContent)]);
  let most = +more.dataset.shown;
  const filter = () => {
    const sought = folded(box.value);
    let found = 0;
    for (const [row, name] of rows) row.hidden = !name.includes(sought) || ++found > most;
    const shown = Math.min(found, most);
    more.firstChild.textContent = more.dataset.text.replace("{shown}", shown).replace("{all}", rows.length);
    more.hidden = shown == rows.length;
    button.hidden = found <= most;
  };
  box.hidden = false;
  box.oninput = filter;
  button.onclick = () => { most = Infinity; filter(); };
  filter();
}
