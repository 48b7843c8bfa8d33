// The labelling page: keys, dependent questions, drafts, and saving without ever losing an answer.
"use strict";

const desk = document.getElementById("desk");
const all = (selector, root = desk) => [...root.querySelectorAll(selector)];
const form = () => document.getElementById("answer");
const asked = () => all(".q:not([hidden])");
const busy = () => desk.classList.contains("busy");
const typing = (element) => element.matches("textarea, input[type=number]");
const valuesOf = (question) =>
  all("input:checked, textarea, input[type=number]", question).map((control) => control.value.trim()).filter(Boolean);
let unsaved = false;
let reminded = false;
let signingIn = false;

// Storage can be switched off or full. The page then warns before leaving instead.
const store = {
  get(key) { try { return JSON.parse(localStorage.getItem(key)); } catch { return null; } },
  set(key, value) { try { localStorage.setItem(key, JSON.stringify(value)); return true; } catch { return false; } },
  drop(key) { try { localStorage.removeItem(key); } catch { /* nothing was stored */ } },
};
const draftKey = () => `draft-${form().dataset.draft}`;
const controls = () => all("input:not([type=hidden]), textarea", form());
const ticks = (control) => control.type === "radio" || control.type === "checkbox";
const stateOf = (some) => some.map((control) => (ticks(control) ? control.checked : control.value));
const setState = (some, state) => some.forEach((control, index) => { control[ticks(control) ? "checked" : "value"] = state[index]; });

function saveDraft() {
  unsaved = !store.set(draftKey(), { revision: form().elements.revision.value, state: stateOf(controls()) });
}

function restoreDraft() {
  const draft = store.get(draftKey());
  if (!draft) return;
  if (draft.revision !== form().elements.revision.value) return store.drop(draftKey());
  setState(controls(), draft.state);
  if (document.getElementById("comment").value) document.getElementById("remark").hidden = false;
  desk.querySelector(".state").textContent = worded("desk", "restored");
}

function showDependents() {
  // Twice round would be needed only if a child stood before its parent, as on a reply's card.
  for (const question of [...all(".q[data-when]"), ...all(".reply .q[data-when]")]) {
    const [name, values] = JSON.parse(question.dataset.when);
    const parent = all(".q").find((other) => other.name === name);
    question.hidden = question.disabled = parent.hidden || !valuesOf(parent).some((value) => values.includes(value));
  }
  all("textarea[data-original]").forEach(showChanges);
}

// Marks the words cut and added, by their longest common subsequence.
function showChanges(box) {
  const [old, now] = [box.dataset.original, box.value].map((text) => text.trim().match(/\S+\s*/g) ?? []);
  const same = (i, j) => old[i].trim() === now[j].trim();
  const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(now.length + 1));
  for (let i = old.length - 1; i >= 0; i--)
    for (let j = now.length - 1; j >= 0; j--)
      common[i][j] = same(i, j) ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
  const words = [];
  const add = (tag, text) => words.push(Object.assign(document.createElement(tag), { textContent: text.trim() }), " ");
  for (let i = 0, j = 0; i < old.length || j < now.length; ) {
    if (i < old.length && j < now.length && same(i, j)) { add("span", now[j++]); i++; }
    else if (j === now.length || (i < old.length && common[i + 1][j] >= common[i][j + 1])) add("del", old[i++]);
    else add("ins", now[j++]);
  }
  box.nextElementSibling.replaceChildren(...(now.length && words.some((word) => word.tagName?.match(/INS|DEL/)) ? words : []));
}

function activate(question, scroll = true) {
  if (!question) return;
  all(".q.active").forEach((other) => other.classList.remove("active"));
  question.classList.add("active");
  if (!question.contains(document.activeElement)) {
    (question.querySelector("input[type=number]") ?? question).focus({ preventScroll: true });
  }
  if (scroll && !question.closest(".study")) question.scrollIntoView({ block: "nearest" });
  question.dispatchEvent(new CustomEvent("desk:active", { bubbles: true, detail: { scroll } }));
}

function step(by) {
  const questions = asked();
  activate(questions[questions.findIndex((question) => question.classList.contains("active")) + by]);
}

function showHelp(question, option) {
  const help = question.querySelector(".help");
  help.textContent = option?.dataset.help ?? help.dataset.own;
}

function complain(text) {
  const problem = document.getElementById("problem");
  problem.textContent = text;
  problem.hidden = !text;
}

const unanswered = () => asked().find((question) => !("optional" in question.dataset) && !valuesOf(question).length);

function start() {
  unsaved = reminded = false;
  if (!form()) return;
  all(".help").forEach((help) => { help.dataset.own = help.textContent; });
  restoreDraft();
  showDependents();
  activate(unanswered() ?? asked()[0], false);
  desk.dispatchEvent(new Event("desk:started"));
}

function toggleGuide() {
  store.set("guide-open", document.documentElement.classList.toggle("with-guide"));
  desk.dispatchEvent(new Event("desk:guide"));
}

function choose(key) {
  const inRows = form()?.classList.contains("rows");
  const input = all(inRows ? ".q:not([hidden]) input" : ".q.active input").find((one) => one.dataset.key === key);
  if (!input) return false;
  const question = input.closest(".q");
  const before = asked();
  input.focus({ preventScroll: true });
  // Pressing its key again takes back the answer to an optional question.
  if (input.type === "radio" && input.checked && "optional" in question.dataset) {
    input.checked = false;
    input.dispatchEvent(new Event("input", { bubbles: true }));
  } else input.click();
  const appeared = asked().find((other) => !before.includes(other));
  if (appeared?.matches(".text")) appeared.querySelector("textarea").focus();
  else if (!inRows && input.type === "radio") step(1);
  return true;
}

document.addEventListener("keydown", (event) => {
  const target = event.target;
  // AltGr, which some keyboards need for "?", reports as Ctrl and Alt together.
  const shortcut = event.metaKey || event.ctrlKey !== event.altKey;
  if (event.isComposing || (shortcut && event.key !== "Enter")) return;
  // On a keyboard with another script, a key is known by its place.
  const foreign = event.key.length === 1 && event.key > "~" && event.code.match(/^(?:Key|Digit)(.)$/);
  const key = (foreign ? foreign[1] : event.key).toLowerCase();
  let handled = true;
  if (key === "enter") {
    if (target.closest("a, button, summary") || (event.shiftKey && typing(target))) return;
    if (!event.repeat) form() ? form().requestSubmit() : desk.querySelector("[data-press=enter]")?.click();
  } else if (key === "escape" && typing(target)) (target.closest(".q") ?? desk.querySelector(".q.active")).focus();
  else if (typing(target)) return;
  else if (key === "?") toggleGuide();
  else if ((key === "arrowdown" || key === "arrowup") && form()?.matches(".cursor") && !target.closest("#guide")) {
    step(key === "arrowdown" ? 1 : -1);
  } else if (event.repeat || busy()) return;
  else if (!choose(key)) {
    const button = all("[data-press]").find((one) => one.dataset.press === key);
    button?.click();
    handled = Boolean(button);
  }
  if (handled) event.preventDefault();
});

// Capturing, to act before htmx: the second click of a double click must not reach the next item.
document.addEventListener("click", (event) => {
  if ((event.detail > 1 && event.target.closest(".actions :is(a, button)")) || (busy() && desk.contains(event.target))) {
    event.preventDefault();
    event.stopPropagation();
  } else if (event.target.closest("[data-guide]")) {
    toggleGuide();
    desk.querySelector(".q.active")?.focus({ preventScroll: true });
  } else if (event.target.closest("[data-remark]")) {
    document.getElementById("remark").hidden = false;
    document.getElementById("comment").focus();
  } else if (event.target.closest("[data-fill]")) {
    const box = desk.querySelector(".q textarea");
    box.value = event.target.closest("[data-fill]").dataset.fill;
    box.dispatchEvent(new Event("input", { bubbles: true }));
    box.closest(".q").focus();
  }
}, true);

desk.addEventListener("submit", (event) => {
  const question = unanswered();
  if (!question) return;
  event.preventDefault();
  event.stopPropagation();
  const { textContent } = question.querySelector("legend");
  const label = question.dir === "rtl" ? `\u2067${textContent}\u2069` : textContent; // isolated from the words before it
  const reply = question.closest(".reply")?.querySelector("h2").textContent;
  complain(worded("desk", "missing", { question: `${reply ? `${reply}, ` : ""}${label}` }));
  question.classList.add("missing");
  activate(question);
}, true);

// What is typed while a save is on its way would be neither sent nor kept.
desk.addEventListener("beforeinput", (event) => { if (busy()) event.preventDefault(); });

desk.addEventListener("input", (event) => {
  event.target.closest(".q")?.classList.remove("missing");
  if (!desk.querySelector(".missing")) complain("");
  desk.querySelector(".state").textContent = "";
  reminded = false;
  showDependents();
  saveDraft();
});

for (const [name, entering] of [["focusin", true], ["mouseover", true], ["focusout", false], ["mouseout", false]]) {
  desk.addEventListener(name, (event) => {
    const question = event.target.closest(".q");
    if (!question) return;
    if (name === "focusin") activate(question, false);
    showHelp(question, entering ? event.target.closest("label") : null);
  });
}

let saving = null;

// A draft on the open task comes back by itself; a change to an earlier answer would be forgotten.
const changedEarlierAnswer = () => Boolean(form() && "earlier" in form().dataset && store.get(draftKey()));

desk.addEventListener("htmx:beforeRequest", (event) => {
  if (event.detail.requestConfig.verb === "get" && (unsaved || changedEarlierAnswer())) {
    if (!reminded) {
      reminded = true;
      complain(worded("desk", "unsaved"));
      desk.querySelector(".q.active")?.focus({ preventScroll: true }); // or Enter would follow the link again
      return event.preventDefault();
    }
    store.drop(draftKey());
  }
  desk.classList.add("busy");
  saving = event.detail.requestConfig.verb === "post" ? draftKey() : null;
  if (saving) desk.querySelector(".state").textContent = worded("desk", "saving");
});

desk.addEventListener("htmx:beforeOnLoad", (event) => { signingIn = event.detail.xhr.status === 401; });

// Only a reply that says the answer is stored lets its draft go.
desk.addEventListener("htmx:beforeSwap", (event) => {
  if (event.detail.xhr.status === 200 && saving) store.drop(saving);
});

desk.addEventListener("htmx:afterSwap", (event) => {
  desk.classList.remove("busy");
  if (event.target === desk) start();
});

desk.addEventListener("htmx:afterRequest", (event) => {
  const { xhr } = event.detail;
  desk.classList.remove("busy");
  if (xhr.status === 200 || !saving) return;
  desk.querySelector(".state").textContent = "";
  const revision = xhr.getResponseHeader("Counterscope-Revision");
  if (revision) form().elements.revision.value = revision;
  if (xhr.status === 401) return complain(worded("desk", "signedOut"));
  const retry = xhr.status && xhr.status < 500 ? "" : ` ${worded("desk", "retry")}`;
  complain(`${worded("desk", "notSaved")} ${whyItFailed(xhr)}${retry}`);
});

addEventListener("beforeunload", (event) => { if (unsaved || (changedEarlierAnswer() && !signingIn)) event.preventDefault(); });

const roomy = matchMedia("(min-width: 1051px)").matches;
document.documentElement.classList.toggle("with-guide", roomy && (store.get("guide-open") ?? !desk.querySelector(".study")));
addEventListener("DOMContentLoaded", start);
