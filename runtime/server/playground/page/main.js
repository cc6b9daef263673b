// Asking, and keeping one answer for each retrieval mode.

const MODES = { "": "Default", adaptive: "Adaptive", always: "Always", never: "Never" };
const COMPARED = ["adaptive", "always", "never"];
// After this long, a request is probably waiting for a pod.
const SLOW_MS = 4000;

const form = $("ask");
const welcome = $("reply").firstElementChild;
// The token lives only here. All Endpoints share the gateway's origin, and so would share its storage.
let token = "";
// inquiry is one photo, question and set of options, with a run for each mode that it was asked in.
// A run has a result, or a problem, or neither while it waits.
let inquiry = null;

function fields() {
  return [...new FormData(form)].filter(([name, value]) => name !== "retrieval" && value.trim() !== "");
}

const isCurrent = () => inquiry?.photo === photo && JSON.stringify(inquiry.fields) === JSON.stringify(fields());

function forget() {
  inquiry?.stop.abort();
  inquiry = null;
  render();
}

function ask(modes) {
  if (!photo) {
    notePhoto("Add a photo first.", true);
    $("choose").focus();
    return;
  }
  if (!isCurrent()) {
    forget();
    inquiry = { photo, fields: fields(), runs: new Map(), stop: new AbortController(), queue: Promise.resolve() };
  }
  const asked = inquiry;
  if (modes.length > 1) asked.runs.delete("");
  form.retrieval.value = asked.shown = modes.includes(form.retrieval.value) ? form.retrieval.value : modes[0];
  for (const mode of modes) {
    if (asked.runs.get(mode)?.waiting) continue;
    const run = { waiting: true };
    asked.runs.set(mode, run);
    // In turn, or they would share the cores and spoil each other's times.
    asked.queue = asked.queue.then(() => send(asked, mode, run));
  }
  render();
}

async function send(asked, mode, run) {
  const slow = setTimeout(() => {
    run.slow = true;
    if (asked === inquiry) render();
  }, SLOW_MS);
  try {
    const body = new FormData();
    body.append("image", await asked.photo, "photo");
    for (const field of asked.fields) body.append(...field);
    if (mode) body.append("retrieval", mode);
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    const reply = await fetch("v1/answer", { method: "POST", body, headers, signal: asked.stop.signal });
    // A proxy's error is no JSON.
    const content = await reply.json().catch(() => null);
    if (reply.ok && content?.timings) {
      run.result = content;
      $("sign-in").hidden = true;
    } else {
      run.problem = content?.detail ?? `The server replied with status ${reply.status}, and no answer.`;
      run.refused = reply.status === 401 || (reply.status === 403 && token !== "");
    }
  } catch (error) {
    run.problem = `The server could not be reached (${error.message}).`;
  }
  clearTimeout(slow);
  run.waiting = false;
  if (asked !== inquiry) return;
  if (run.refused) askForToken(run);
  render();
  $("announcement").textContent = `${MODES[mode]}: ${run.problem ?? (run.result.declined || run.result.answer)}`;
}

function askForToken(run) {
  $("token-note").textContent = token
    ? `That was refused: ${run.problem}`
    : "This server asks who is calling. The page keeps what you enter until you leave it, and stores nothing.";
  $("token-note").classList.toggle("wrong", token !== "");
  run.problem = "Needs a key or token";
  $("sign-in").hidden = false;
  $("token").select();
}

function render() {
  const runs = inquiry?.runs ?? new Map();
  const focused = document.activeElement?.dataset.mode;
  $("runs").replaceChildren(...(runs.size > 1 ? Object.keys(MODES).filter((mode) => runs.has(mode)).map(showRun) : []));
  if (focused !== undefined) $("runs").querySelector(`[data-mode="${focused}"]`)?.focus();

  const run = runs.get(inquiry?.shown);
  $("reply").ariaBusy = String(Boolean(run?.waiting));
  $("reply").replaceChildren(...[run ? showOutcome(run) : welcome].flat().filter(Boolean));
}

function showOutcome(run) {
  if (run.result) return showReply(run.result);
  if (run.waiting) {
    return h("p.panel.waiting", run.slow ? "Still working. An idle Endpoint has to start a pod first." : "Looking at the photo…");
  }
  return !run.refused && h("p.panel.problem", run.problem);
}

function showRun(mode) {
  const { result, waiting } = inquiry.runs.get(mode);
  const button = h("button.run", { type: "button", "data-mode": mode, "aria-pressed": mode === inquiry.shown },
    h("span.mode", MODES[mode]),
    h("b", { dir: "auto" }, result ? result.answer || "No answer" : waiting ? "…" : "Failed"),
    result && [basis(result), h("span.note", !result.declined && `${percent(result.confidence)} · `, duration(result.timings.total))]);
  button.addEventListener("click", () => {
    form.retrieval.value = inquiry.shown = mode;
    render();
  });
  return button;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  ask(event.submitter === $("compare") ? COMPARED : [form.retrieval.value]);
  // On a narrow screen the answer is below the form.
  if (photo && $("outcome").offsetTop > form.offsetTop + form.offsetHeight) {
    $("outcome").focus({ preventScroll: true });
    $("outcome").scrollIntoView();
  }
});

// A field that the browser refuses must be in sight.
$("options").addEventListener("invalid", () => ($("options").open = true), true);

$("modes").addEventListener("change", () => {
  const mode = form.retrieval.value;
  if (!isCurrent()) return;
  if (!inquiry.runs.get(mode)?.result) return ask([mode]);
  inquiry.shown = mode;
  render();
});

$("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  const entered = $("token").value.trim().replace(/^Bearer\s+/i, "");
  if (!/^[!-~]+$/.test(entered)) {
    $("token-note").textContent = "A key or token has only ASCII characters, and no spaces.";
    $("token-note").classList.add("wrong");
    return;
  }
  token = entered;
  $("sign-in").hidden = true;
  $("outcome").focus({ preventScroll: true });
  const refused = [...(inquiry?.runs ?? [])].filter(([, run]) => run.refused).map(([mode]) => mode);
  if (refused.length > 0) ask(refused);
});

document.addEventListener("photochange", forget);
$("server").textContent = location.host + location.pathname.replace(/\/$/, "");
