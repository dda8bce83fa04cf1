// Saves a draft as it is edited. One request is in flight at a time, and an answer never replaces
// the fields if they were edited after it was asked for.

const PAUSE = 500;
const RETRY = 5000;
const REDRAW = "redraw";

const form = document.getElementById("editor");
const byId = (id) => document.getElementById(id);
let edits = 0;
let savedEdits = 0;
let change = null; // The change of a list, or the redrawing, that the fields are waiting for.
let running = null;
let hasFailed = false;
let timer;

const isSaved = () => savedEdits === edits;
const parse = (html) => new DOMParser().parseFromString(html, "text/html");

function showStatus(id) {
  for (const each of ["saved", "saving", "save-signed-out", "save-failed"]) byId(each).hidden = each !== id;
}

function edited(delay) {
  edits += 1;
  if (!hasFailed) showStatus("saving");
  clearTimeout(timer);
  timer = setTimeout(save, delay);
}

// Resolves once everything is saved, or saving has failed.
function save() {
  clearTimeout(timer);
  running ??= saveAll().finally(() => (running = null));
  return running;
}

async function saveAll() {
  try {
    while (!isSaved()) await send();
    showStatus("saved");
  } catch (error) {
    hasFailed = true;
    showStatus(error.cause === "signed-out" ? "save-signed-out" : "save-failed");
    timer = setTimeout(save, RETRY);
  }
}

async function fetchPage(options) {
  const response = await fetch(form.getAttribute("action"), options);
  if (new URL(response.url).pathname === document.querySelector("#signed-out a").pathname) {
    throw new Error("Signed out", { cause: "signed-out" });
  }
  if (!response.ok || (options && response.redirected)) throw new Error(response.statusText);
  return parse(await response.text());
}

// Signing in again changes the CSRF token.
async function renewToken() {
  const selector = "[name=csrfmiddlewaretoken]";
  const token = (await fetchPage()).querySelector(selector).value;
  for (const input of document.querySelectorAll(selector)) input.value = token;
}

async function send() {
  if (hasFailed) await renewToken();
  const sentEdits = edits;
  const body = new FormData(form);
  body.set("action", "autosave");
  if (change) body.set("change", change);
  const answer = await fetchPage({ method: "POST", body }).catch(async (error) => {
    if (!hasFailed) await renewToken(); // This tells an ended session from other failures.
    throw error;
  });
  hasFailed = false;
  savedEdits = sentEdits;
  byId("seen").value = answer.getElementById("seen").value;
  if (!isSaved()) return;
  change = null;
  for (const list of form.querySelectorAll("[inert]")) list.inert = false;
  for (const part of [...answer.body.children]) {
    if (part.id === "fields") replaceFields(part);
    else if (byId(part.id)?.innerHTML !== part.innerHTML) byId(part.id)?.replaceWith(part);
  }
  showErrors();
  if (!byId("forecast").querySelector(".error")) for (const old of form.querySelectorAll("#planning .field .error")) old.remove();
  document.body.dispatchEvent(new Event("draft-saved"));
}

function replaceFields(fields) {
  const active = document.activeElement;
  const { id, selectionStart, selectionEnd } = active;
  const wasInside = byId("fields").contains(active);
  const { scrollX, scrollY } = window;
  for (const details of fields.querySelectorAll("details")) details.open = byId(details.id)?.open ?? details.open;
  fields.querySelector("#planning").replaceWith(byId("planning"));
  byId("fields").replaceWith(fields);
  scrollTo(scrollX, scrollY);
  if (fields.dataset.focus && active.matches("button, body")) focusOn(byId(fields.dataset.focus));
  else if (wasInside && byId(id)) {
    byId(id).focus({ preventScroll: true });
    if (selectionStart != null) byId(id).setSelectionRange(selectionStart, selectionEnd);
  }
}

// The summary has every error, so the fields can show theirs without being drawn again.
function showErrors() {
  const links = document.querySelectorAll("#errors [data-error]");
  const errors = new Map([...links].map((link) => [link.hash.slice(1), link.dataset.error]));
  for (const slot of form.querySelectorAll(".error[id$=_error]:not(#planning *)")) {
    const field = byId(slot.id.replace(/_error$/, ""));
    slot.textContent = errors.get(field.id) ?? "";
    if (!field.matches("fieldset")) field.ariaInvalid = errors.has(field.id) ? "true" : null;
  }
}

function focusOn(element) {
  if (!element) return;
  for (let at = element; (at = at.parentElement.closest("details")); ) at.open = true;
  const input = element.matches("fieldset") && element.querySelector("input:not([type=hidden]), select, textarea, button");
  (input || element).focus({ preventScroll: true });
  (element.closest(".field:not(fieldset)") ?? element).scrollIntoView({ block: "nearest" });
}

// The correct answer of a comprehension check is chosen among the choices typed so far.
function offerLines(select, text) {
  const chosen = select.value;
  const lines = text.split("\n").map((line) => line.trim()).filter(Boolean);
  select.replaceChildren(select.options[0], ...lines.map((line) => new Option(line, line)));
  select.value = lines.includes(chosen) ? chosen : "";
}

function onInput({ target }) {
  if (target.form !== form) return;
  const follower = form.querySelector(`[data-follows="${target.id}"]`);
  if (follower) offerLines(follower, target.value);
  const redraws = "redraws" in target.dataset;
  if (redraws) change ??= REDRAW;
  edited(redraws ? 0 : PAUSE);
}

async function onSubmit(event) {
  const { target, submitter } = event;
  if (event.defaultPrevented) return;
  if (submitter?.name === "change") {
    event.preventDefault();
    // A second click would name a row by a position that is about to change.
    if (change && change !== REDRAW) return;
    change = submitter.value;
    // Until the rows have moved, typing in one of them would continue in another.
    if (!/^(add|preset) /.test(change)) submitter.closest(".list").inert = true;
    edited(0);
  } else if (target === form && submitter?.value === "save") {
    event.preventDefault();
    edited(0);
  } else if (!isSaved()) {
    event.preventDefault();
    await save();
    // A form cannot be submitted from within its own event, and saving may have redrawn it.
    if (isSaved() && submitter?.isConnected) setTimeout(() => target.requestSubmit(submitter));
  }
}

async function onClick(event) {
  const link = event.target.closest("a[href]");
  if (!link || link.target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (link.getAttribute("href").startsWith("#")) {
    event.preventDefault();
    focusOn(byId(link.hash.slice(1)));
  } else if (!isSaved()) {
    event.preventDefault();
    await save();
    location.assign(link.href);
  }
}

if (byId("saved")) {
  // Reloading the answer to a button would otherwise send that older form again.
  history.replaceState(null, "");
  document.addEventListener("input", onInput);
  document.addEventListener("submit", onSubmit);
  document.addEventListener("click", onClick);
  document.addEventListener("visibilitychange", () => isSaved() || save());
  addEventListener("beforeunload", (event) => {
    if (isSaved()) return;
    save();
    event.preventDefault();
  });
  if (location.hash.startsWith("#id_")) focusOn(byId(location.hash.slice(1)));
}
