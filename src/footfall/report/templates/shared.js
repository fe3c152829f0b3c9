const WORDS = JSON.parse(document.body.dataset.words), BLANK = "–";
const say = (key, fields = {}) => WORDS[key].replace(/\{(\w+)\}/g, (_, name) => fields[name]);

// Text goes into the page through this alone, so a name is never read as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function writer(options) {
  const { format } = new Intl.NumberFormat(WORDS.locale, { numberingSystem: "latn", ...options });
  return figure => format(figure).replace("-", "−");
}
const number = writer({ maximumSignificantDigits: 15 });

async function unpacked(script) {
  const bytes = Uint8Array.from(atob(script.textContent), letter => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

// A search passes over case, accents and punctuation, and takes its words in any order.
const folded = text => text.normalize("NFKD").replace(/[\p{M}'’‘`ʼ.]/gu, "").toLowerCase();
function seeker(text) {
  const sought = folded(text).split(/[^\p{L}\p{N}]+/u);
  return name => sought.every(word => name.includes(word));
}
