// Texts and labels reach the page only as text nodes. Addresses are relative, for proxies.
// The server words the explanation. A label is its key in `probabilities`, which keeps 1.0 apart from 1.
const CLASSES_SHOWN = 6;
const LEAST_SHOWN = 0.0005; // beyond the three likeliest, a class must round to 0.1%
const CHOICES_SHOWN = 5;
const SECONDS = { poll: 1.5, health: 4, explain: 60, correction: 120 };
const NO_ANSWER = "The server does not answer.";

let health = null; // the server's latest description of itself
let answer = null; // the latest explanation, with the `question` that it answers
let asking = null; // aborts the question under way
let explained = null; // the class whose evidence was asked for
let chosen = null; // the classes ticked for this text
const outcomes = new Map(); // by text, how its latest correction went

const $ = (id) => document.getElementById(id);
const number = (count) => count.toLocaleString("en");
const percent = (share) =>
  share > 0.9995 ? ">99.9%" : share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
const side = (evidence) => (evidence < 0 ? "against" : "for");
const quoted = (labels) =>
  new Intl.ListFormat("en").format(labels.map((label) => `“${label}”`)) || "having no label";
const searchable = (text) =>
  text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").replace(/[\s_-]+/g, " ").toLowerCase();

function element(tag, { size, ...properties }, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  if (size !== undefined) node.style.setProperty("--size", size);
  node.append(...children);
  return node;
}

// A long name such as card_not_working breaks at its underscores.
function name(label) {
  return element("bdi", {}, ...label.split(/(?<=_)/).flatMap((part) => [part, element("wbr", {})]));
}

// The keyboard keeps its place, though the nodes are new.
function fill(id, nodes) {
  const focused = $(id).contains(document.activeElement) && document.activeElement.value;
  const fragment = document.createDocumentFragment();
  for (const node of nodes) fragment.append(node); // too many to spread into one call
  $(id).replaceChildren(fragment);
  if (focused) [...$(id).querySelectorAll("[value]")].find((node) => node.value === focused)?.focus();
}

function say(id, message) {
  if ($(id).textContent !== message) $(id).textContent = message; // or it would be read out again
  $(id).hidden = !message;
}

// An error has a `status` if it is a refusal, and none if no answer came.
async function call(path, seconds, body, { headers, signal } = {}) {
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", ...headers },
    body: JSON.stringify(body),
    cache: "no-store",
    signal: AbortSignal.any([AbortSignal.timeout(1000 * seconds), signal ?? []].flat()),
  }).catch(() => null);
  const content = await response?.json().catch(() => null);
  if (content && response.ok) return content;
  const status = response?.status;
  if (!content?.detail && !(status >= 400 && status < 500)) throw new Error(NO_ANSWER);
  const detail = content?.detail ?? `A proxy refused this: ${status} ${response.statusText}.`;
  throw Object.assign(new Error(detail), { status });
}

// The answer

function keysOf(labels) {
  const keyOf = (label) =>
    typeof label === "string" ? label : answer.ranked.find((key) => JSON.parse(key) === label);
  return [labels].flat().map(keyOf);
}

function showPrediction(blank) {
  const { ranked, probabilities, predicted, label, wording } = answer;
  const share = (key) => element("span", {}, percent(probabilities[key]));
  const given = blank ? [] : keysOf(predicted).map((key) => element("li", {}, name(key), " ", share(key)));
  fill("verdict", given.length ? given : [element("li", { className: "none" }, blank ? "No text yet" : "No label")]);
  say("warning", blank ? "" : wording.warning);

  const likely = ranked.filter((key, i) => i < 3 || (i < CLASSES_SHOWN && probabilities[key] >= LEAST_SHOWN));
  const count = Math.max(given.length + 1, likely.length);
  const shown = ranked.length === count + 1 ? ranked : ranked.slice(0, count);
  fill("probabilities", shown.map((key) => {
    const bar = element("span", { className: "fill", size: probabilities[key] });
    const properties = { value: key, ariaPressed: keysOf(label).includes(key), onclick: () => explain(key) };
    return element("li", {}, element("button", properties, name(key), share(key), element("span", { className: "track" }, bar)));
  }));
  const rest = ranked.slice(shown.length);
  const others = rest.length ? `The other ${number(rest.length)} have at most ${percent(Math.max(probabilities[rest[0]], 0.001))} each. ` : "";
  say("other-classes", `${others}Choose one to see its evidence.`);
}

function showEvidence({ sides, marks, lines, notes }) {
  [$("for-label").textContent, $("against-label").textContent] = sides;
  fill("marked", marks.map(({ text, strength, ignored }) => {
    const className = ignored ? "ignored" : strength && side(strength);
    return className ? element("span", { className, size: Math.abs(strength) }, text) : text;
  }));
  const strongest = Math.max(1e-9, ...lines.map((line) => Math.abs(line.evidence)));
  fill("evidence", lines.map(({ name, evidence, detail, kind }) => {
    const bar = element("div", { className: `bar ${side(evidence)}`, size: Math.abs(evidence) / strongest });
    const what = element("th", { scope: "row" }, element("bdi", {}, name), " ", element("small", {}, detail && `(${detail})`));
    return element("tr", { className: kind }, what, element("td", {}, bar), element("td", {}, signed(evidence)));
  }));
  fill("notes", notes.map((note) => element("p", {}, note)));
}

function showAnswer() {
  const blank = !answer.text.trim();
  showPrediction(blank);
  showEvidence(answer.wording);
  $("why").hidden = $("classes").hidden = blank;
}

const currentQuestion = () => JSON.stringify([$("text").value, explained, health?.edition]);

// One request at a time, so that a slow answer never lands on top of a newer one.
async function update() {
  const text = $("text").value;
  const question = currentQuestion();
  $("main").classList.toggle("stale", answer?.text !== text);
  showCorrection();
  if (asking || !health || answer?.question === question) return;
  asking = new AbortController();
  try {
    const body = { texts: [text], label: explained };
    const [result] = (await call("explain", SECONDS.explain, body, { signal: asking.signal })).results;
    const { probabilities } = result;
    const ranked = Object.keys(probabilities).sort((a, b) => probabilities[b] - probabilities[a]);
    answer = { ...result, ranked, text, question };
    showAnswer();
    say("problem", "");
  } catch (error) {
    if (!error.status) return lose(error);
    answer = { question }; // the same question would be refused again
    say("problem", error.message);
  } finally {
    asking = null;
  }
  update();
}

function explain(label) {
  explained = label;
  update();
}

function lose(error) {
  health = answer = null;
  asking?.abort();
  say("problem", `${error.message} This page will try again by itself.`);
  update();
}

// It notices a server that has gone or come back, a changed model, and a text that the browser restored.
async function checkHealth() {
  const before = health?.edition;
  try {
    health = await call("health", SECONDS.health);
  } catch (error) {
    return lose(error);
  }
  const { classes, documents, corrections, fixed, edition } = health;
  $("search").placeholder = `Find a ${noun()}, or name a new one`;
  say("about", `${number(classes.length)} ${health.multilabel ? "labels" : "classes"}, learnt from ${number(documents)} texts`);
  say("fixed", (corrections && fixed) || "");
  $("correction").hidden = !corrections || Boolean(fixed);
  if (edition !== before) explained = null; // the class may have gone
  if (answer?.question !== currentQuestion()) update();
}

async function poll() {
  if (!document.hidden) await checkHealth();
  setTimeout(poll, 1000 * SECONDS.poll);
}

// Corrections

const isCurrent = () => answer?.text === $("text").value && Boolean(answer.text.trim());
const isSaving = () => outcomes.get($("text").value)?.kind === "saving";
const noun = () => (health?.multilabel ? "label" : "class");
const isNew = (label) => !answer.ranked.includes(label);

// Where a text has several labels, those that it has now are ticked to begin with.
const present = () => (health?.multilabel && isCurrent() ? keysOf(answer.taught?.labels ?? answer.predicted) : []);
const ticked = () => chosen ?? present();

// The likeliest classes that match the search, and then the search itself as a new class.
function matches() {
  const typed = $("search").value.trim();
  const words = searchable(typed).split(" ");
  const found = answer.ranked.filter((key) => words.every((word) => searchable(key).includes(word)));
  const exact = found.filter((key) => key.toLowerCase() === typed.toLowerCase());
  const count = CHOICES_SHOWN + (typed ? 0 : present().length);
  return [...new Set([...exact, ...found])].slice(0, count).concat(typed && !exact.length ? typed : []);
}

function choose(label, on) {
  const others = health?.multilabel ? ticked().filter((each) => each !== label) : [];
  chosen = on ? [...others, label] : others;
  showCorrection();
}

function showCorrection() {
  const labels = ticked();
  if (answer?.ranked) {
    const type = health?.multilabel ? "checkbox" : "radio";
    fill("choices", [...new Set([...matches(), ...present(), ...labels])].map((value) => {
      const onchange = (event) => choose(value, event.target.checked);
      const box = element("input", { type, name: "label", value, checked: labels.includes(value), onchange });
      return element("label", {}, box, element("span", {}, isNew(value) ? `New ${noun()}: ` : "", name(value)));
    }));
  }
  const taught = isCurrent() && answer.taught;
  const times = taught?.times > 1 ? `, ${number(taught.times)} times` : "";
  say("taught", taught ? `The model has learnt this text as ${quoted(keysOf(taught.labels))}${times}.` : "");
  $("choices").disabled = !$("text").value.trim();
  $("teach").textContent = taught ? "Change it" : "Teach the model";
  // A button that is disabled outright would lose the keyboard's focus.
  $("teach").ariaDisabled = !isCurrent() || isSaving() || !(labels.length || health.multilabel);
  $("remove").ariaDisabled = isSaving();
  if (!taught && document.activeElement === $("remove")) $("search").focus();
  $("remove").hidden = !taught;
  const { kind = "", message = "" } = outcomes.get($("text").value) ?? {};
  $("outcome").className = kind;
  if ($("outcome").textContent !== message) $("outcome").textContent = message;
}

// Both requests name the state that they want, so sending one again does no harm.
async function correct(path, body, done) {
  const text = $("text").value;
  const token = $("token").value.trim();
  const report = (kind, message) => (outcomes.set(text, { kind, message }), showCorrection());
  const wrongToken = "Not saved: that is not this server’s token. Ask whoever runs it.";
  if (!/^[ -~]+$/.test(token)) return report("failed", wrongToken); // no header could carry it
  report("saving", "Saving…");
  try {
    await call(path, SECONDS.correction, { texts: [text], ...body }, { headers: { Authorization: `Bearer ${token}` } });
    if (text === $("text").value) resetChoice();
    report("saved", done);
  } catch (error) {
    const unsure = "No answer came, so it may not be saved. Try again: it will count only once.";
    const message = error.status === 401 ? wrongToken : error.status ? error.message : unsure;
    report("failed", message);
    if (text !== $("text").value) alert(`About your earlier text, “${text.slice(0, 60)}”:\n\n${message}`);
  }
  checkHealth();
}

function resetChoice() {
  chosen = explained = null;
  $("search").value = "";
}

$("text").addEventListener("input", () => (resetChoice(), update()));
$("search").addEventListener("input", showCorrection);
$("search").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  if (!isCurrent() || !$("search").value.trim()) return;
  choose(matches()[0], true);
  $("search").select(); // typing on finds another
});
$("token").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !chosen) event.preventDefault(); // only a choice made for this text
});
$("correction").addEventListener("submit", (event) => {
  event.preventDefault();
  if ($("teach").ariaDisabled === "true") return;
  const labels = ticked();
  const added = labels.filter(isNew);
  if (added.length && !confirm(`The model has no ${noun()} ${quoted(added)}. Add it?`)) return;
  const was = answer.taught ? ` It was learnt as ${quoted(keysOf(answer.taught.labels))} before.` : "";
  correct("learn", { labels: health.multilabel ? [labels] : labels, replace: true }, `Saved as ${quoted(labels)}.${was}`);
});
$("remove").addEventListener("click", () => {
  if (!isSaving() && $("token").reportValidity()) correct("forget", {}, "Forgotten, and saved.");
});
addEventListener("pageshow", update);
poll();
