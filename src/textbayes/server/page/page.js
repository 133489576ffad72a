// Texts and labels reach the page only as text nodes. Addresses are relative, for proxies.
const CLASSES_SHOWN = 8;
const LEAST_SHOWN = 0.0005; // beyond the three likeliest, a class must round to 0.1%
const FEATURES_SHOWN = 10;
const FAINTEST = 0.05; // of the strongest word's evidence; weaker words are left plain

const $ = (id) => document.getElementById(id);
const percent = (share) =>
  share > 0.9995 ? ">99.9%" : share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
const signed = (number) => `${number < 0 ? "−" : "+"}${Math.abs(number).toFixed(2)}`;
const side = (evidence) => (evidence < 0 ? "against" : "for");
const largest = (items) => items.reduce((most, each) => Math.max(most, Math.abs(each.evidence)), 1e-9);

let asking = false;
let outdated = false;
let taught = null; // the correction last made here, which can be changed or undone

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

function fill(id, nodes) {
  const fragment = document.createDocumentFragment();
  for (const node of nodes) fragment.append(node); // too many to spread into one call
  $(id).replaceChildren(fragment);
}

function say(id, message) {
  $(id).textContent = message;
  $(id).hidden = !message;
}

async function call(path, body, headers = {}) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json", ...headers },
    body: JSON.stringify(body),
  };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Check that it is running.");
  });
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The server answered with status ${response.status}.`);
}

// A label is shown and sent as its key in `probabilities`, which keeps 1.0 apart from 1.
function keyOf(label, keys) {
  return typeof label === "string" ? label : keys.find((key) => JSON.parse(key) === label);
}

function showPrediction(result, keys, blank) {
  const ranked = Object.entries(result.probabilities).sort((a, b) => b[1] - a[1]);
  const shown = ranked.filter(([, share], i) => i < 3 || (i < CLASSES_SHOWN && share >= LEAST_SHOWN));
  fill("predicted", [name(blank ? "No text yet" : keyOf(result.predicted, keys))]);
  $("confidence").textContent = blank ? "" : percent(result.confidence);
  if (blank) say("guess", "This is what the model expects before it reads a word.");
  else say("guess", result.known ? "" : "The model knows none of these words, so this is a guess.");
  fill("probabilities", shown.map(([key, share]) =>
    element("li", {}, name(key), element("span", {}, percent(share)),
      element("div", { className: "track" }, element("div", { className: "fill", size: share })))));
  const rest = ranked.slice(shown.length);
  const share = percent(rest.reduce((sum, [, each]) => sum + each, 0));
  say("other-classes", rest.length ? `${share} for the other ${rest.length.toLocaleString("en")}.` : "");
}

function showWords(segments) {
  const strongest = largest(segments);
  fill("marked", segments.map(({ text, evidence, unknown }) => {
    const size = Math.abs(evidence) / strongest;
    const className = `${size >= FAINTEST ? side(evidence) : ""} ${unknown ? "unknown" : ""}`.trim();
    return className ? element("span", { className, size, title: signed(evidence) }, text) : text;
  }));
}

function showEvidence(result) {
  const rest = result.contributions.slice(FEATURES_SHOWN);
  const aside = (feature, evidence) => ({ feature, evidence, className: "aside" });
  const rows = result.contributions.slice(0, FEATURES_SHOWN);
  if (rest.length) rows.push(aside(`${rest.length} more`, rest.reduce((sum, each) => sum + each.evidence, 0)));
  if (result.absence) rows.push(aside("Absent words", result.absence));
  rows.push(aside("Prior", result.prior));
  rows.push({ feature: "Log odds", evidence: result.log_odds, className: "total" });
  const strongest = largest(rows);
  fill("evidence", rows.map(({ feature, evidence, className = "" }) => {
    const bar = element("div", { className: `bar ${side(evidence)}`, size: Math.abs(evidence) / strongest });
    return element("tr", { className }, element("th", { scope: "row" }, element("bdi", {}, feature)),
      element("td", {}, bar), element("td", {}, signed(evidence)));
  }));
}

function offerLabels(keys) {
  const { options, value } = $("label");
  const offered = ["", ...keys]; // nothing is chosen at first, so that a stray Enter teaches nothing
  if (options.length === offered.length && offered.every((key, i) => options[i].value === key)) return;
  fill("label", offered.map((key) => new Option(key || "Choose a class", key, false, key === value)));
}

function show(result, text) {
  const keys = Object.keys(result.probabilities);
  const blank = !text.trim();
  showPrediction(result, keys, blank);
  $("for-label").textContent = keyOf(result.predicted, keys);
  $("against-label").textContent = keyOf(result.against, keys);
  showWords(result.segments);
  showEvidence(result);
  offerLabels(keys);
  $("why").hidden = $("teach").disabled = blank;
  $("answer").hidden = false;
}

// One request at a time, so that a slow answer never lands on top of a newer one.
async function update() {
  outdated = true;
  if (asking) return;
  asking = true;
  while (outdated) {
    outdated = false;
    const text = $("text").value;
    try {
      show((await call("explain", { texts: [text] })).results[0], text);
      say("problem", "");
    } catch (error) {
      say("problem", error.message);
      $("answer").hidden = $("why").hidden = true;
    }
  }
  asking = false;
}

async function describe() {
  const { documents, classes, corrections } = await call("health");
  const counts = [classes.length, documents].map((count) => count.toLocaleString("en"));
  $("about").textContent = `${counts[0]} classes, learnt from ${counts[1]} texts`;
  $("correction").hidden = !corrections;
}

function offerUndo() {
  $("undo").hidden = taught?.texts[0] !== $("text").value;
}

async function correct(path, body, lesson, outcome) {
  const focused = document.activeElement;
  $("correction").inert = true;
  try {
    await call(path, body, { Authorization: `Bearer ${$("token").value}` });
    taught = lesson;
    offerUndo();
    $("outcome").textContent = outcome;
    await Promise.all([update(), describe()]);
  } catch (error) {
    $("outcome").textContent = error.message;
  }
  $("correction").inert = false;
  if (document.activeElement === document.body) focused.focus();
}

$("text").addEventListener("input", () => {
  $("outcome").textContent = "";
  offerUndo();
  update();
});
$("correction").addEventListener("submit", (event) => {
  event.preventDefault();
  const lesson = { texts: [$("text").value], labels: [$("label").value] };
  // A second thought about one text replaces the first, instead of teaching both.
  const was = taught?.texts[0] === lesson.texts[0] ? taught.labels : null;
  correct("learn", { ...lesson, was }, lesson, `Learnt as “${lesson.labels[0]}”, and saved.`);
});
$("undo").addEventListener("click", () => correct("forget", taught, null, "Undone, and saved."));

update();
describe().catch((error) => say("problem", error.message));
