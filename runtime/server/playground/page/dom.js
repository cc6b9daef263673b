// Passages, names and errors are other people's text. It enters the page only through h, as text nodes.

const $ = (id) => document.getElementById(id);

// h makes an element from "tag.class.class", optional attributes, and children. It skips a child that is null, false or "".
function h(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [key, value] of Object.entries(children.shift())) element.setAttribute(key, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

// marked returns text with its spans highlighted. Spans count code points, and JavaScript's indexes do not.
function marked(text, spans) {
  const points = Array.from(text);
  const pieces = [];
  let at = 0;
  for (const { start, end } of [...(spans ?? [])].sort((a, b) => a.start - b.start)) {
    const from = Math.max(at, start);
    if (from >= Math.min(end, points.length)) continue;
    pieces.push(points.slice(at, from).join(""), h("mark", points.slice(from, end).join("")));
    at = end;
  }
  return [pieces, points.slice(at).join("")];
}

// linked makes label a link if address is a web page's.
function linked(label, address) {
  if (!/^https?:\/\//i.test(address ?? "")) return h("bdi", label);
  return h("a", { href: address, target: "_blank", rel: "noopener noreferrer" }, h("bdi", label));
}

// bar fills a track from one share to another. The figure always stands beside it.
function bar(from, to) {
  const fill = h("span.fill");
  fill.style.left = `${100 * from}%`;
  fill.style.width = `${100 * (to - from)}%`;
  return h("span.bar", { "aria-hidden": "true" }, fill);
}

const percent = (share) => `${Math.round(100 * share)}%`;
const duration = (ms) => (ms >= 1000 ? `${(ms / 1000).toFixed(2)} s` : `${ms.toFixed(ms < 10 ? 1 : 0)} ms`);
const fileSize = (bytes) => (bytes >= 1e6 ? `${(bytes / 1e6).toFixed(1)} MB` : `${Math.ceil(bytes / 1e3)} kB`);

