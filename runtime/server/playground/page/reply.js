// Showing a reply of v1/answer.

const STAGES = {
  photo: "Decode photo", vision: "See photo", guess: "Guess", link: "Find subject",
  query: "Encode query", search: "Search", graph: "Walk graph", read: "Read",
};

function basis(result) {
  if (result.declined) return h("span.badge.declined", "Declined");
  return result.grounded ? h("span.badge.grounded", "From the knowledge") : h("span.badge.guessed", "The model's own guess");
}

const section = (title, ...children) => h("section.panel", h("h2", title), children);

function showReply(result) {
  return [
    showAnswer(result),
    h("div.columns", showSteps(result), showTimings(result)),
    result.graph && showGraph(result.graph),
    showTriples(result),
    showPassages(result),
  ];
}

function showAnswer(result) {
  const { support } = result;
  const passage = result.passages.find((p) => p.id === support?.passage);
  const long = result.declined || result.form !== "short";
  // A passage or a record holds its own support, which is then marked in place.
  const at = long && support ? result.answer.indexOf(support.text) : -1;
  const quote = support && marked(support.text, support.marks);
  const said = at < 0 ? result.declined || result.answer : [result.answer.slice(0, at), quote, result.answer.slice(at + support.text.length)];
  return h("section.panel.answer",
    h("div.verdict", basis(result), !result.declined && h("span.confidence", bar(0, result.confidence), `${percent(result.confidence)} confident`)),
    h(long ? "p.said.long" : "p.said", { dir: "auto" }, said),
    quote && at < 0 && h("blockquote.support", { dir: "auto" }, quote),
    passage && h("p.note", origin(passage)));
}

// origin says where a passage or a triple is stated.
function origin(p) {
  const places = [p.sheet, p.page && `page ${p.page}`, p.row && `row ${p.row}`, p.line && `line ${p.line}`].filter(Boolean);
  return [linked(p.source, p.link), places.map((place) => [", ", h("bdi", place)])];
}

function showSteps(result) {
  const { guess, reflection, matches } = result;
  const step = (name, ...children) => [h("dt", name), h("dd", children)];
  return section("How it answered", h("dl.steps",
    step("Guess", guess.answer ? [h("b", h("bdi", guess.answer)), h("span.aside", `${percent(guess.confidence)} confident`)] : "None"),
    step("Retrieval", h("b", result.retrieved ? "Searched the knowledge" : "Did not search"), h("p.reason", reflection?.reason)),
    result.subject && step("Subject", h("b", h("bdi", result.subject))),
    matches.length > 0 && step("Matches", h("ul.matches", matches.map(showMatch))),
    result.matched === false && step("Matches", "None in the knowledge")));
}

function showMatch(match) {
  return h("li",
    match.thumbnail?.startsWith("data:image/") && h("img", { src: match.thumbnail, alt: match.caption ?? "" }),
    h("span", linked(match.title, match.link), h("span.aside", h("bdi", match.id), `, score ${match.score.toFixed(2)}`)));
}

function showTimings({ timings, release }) {
  const stages = Object.keys(STAGES).filter((stage) => timings[stage] >= 0.05);
  const whole = Math.max(timings.total, stages.reduce((sum, stage) => sum + timings[stage], 0));
  let at = 0;
  const row = (name, track, ms) => h("tr", h("th", { scope: "row" }, name), h("td.track", track), h("td", duration(ms)));
  return section("Time",
    h("table.timings",
      h("tbody", stages.map((stage) => row(STAGES[stage], bar(at / whole, (at += timings[stage]) / whole), timings[stage]))),
      h("tfoot", row("Total", null, timings.total))),
    h("p.note", "Release ", h("code", release)));
}

function showGraph(graph) {
  return section("Reasoning over the graph", h("dl.steps",
    h("dt", "Top three"),
    h("dd", h("ol.choices", (graph.top ?? []).map((choice) =>
      h("li", h("b", h("bdi", choice.answer)), h("span.aside", `${choice.score.toFixed(2)}, ${choice.head} head`))))),
    h("dt", "Winner"), h("dd", `The ${graph.head} head`),
    h("dt", "Caption"), h("dd", { dir: "auto" }, graph.caption || "None"),
    h("dt", "Concepts"),
    h("dd", h("ul.chips", (graph.concepts ?? []).map((concept) =>
      h("li", h("bdi", concept.name), h("span.aside", (concept.from ?? []).join(", "))))))));
}

// showTriples lists those that support a kbcen answer, or else those that were retrieved as sentences.
function showTriples({ graph, passages }) {
  const triples = graph ? graph.triples ?? [] : passages.filter((p) => p.triple).map((p) => ({ ...p, ...p.triple }));
  return triples.length > 0 && section("Triples", h("ul.triples", triples.map((t) =>
    h("li", h("span.edge", h("bdi.node", t.head), h("bdi.relation", t.relation), h("bdi.node", t.tail)), h("span.note", origin(t))))));
}

function showPassages({ passages, support, retrieved }) {
  if (passages.length === 0) return retrieved && section("Passages", h("p.note", "The search found none."));
  return section("Passages", h("ol.passages", passages.map((p) =>
    h(p.id === support?.passage ? "li.cited" : "li",
      h("div.heading",
        h("h3", { dir: "auto" }, [p.title, p.heading].filter(Boolean).join(" › ") || p.source),
        p.id === support?.passage && h("span.badge.grounded", "Cited"),
        h("span.aside", `score ${p.score.toFixed(2)}`)),
      h("p.text", { dir: "auto" }, marked(p.text, p.matched)),
      h("p.note", origin(p), p.answer && [" · read as ", h("b", h("bdi", p.answer))])))));
}

