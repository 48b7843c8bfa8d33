// What rating replies adds to the labelling page: moving among them, the rubric, and marks on the chosen.
"use strict";

const inStudy = () => Boolean(form()?.matches(".study"));
const current = () => desk.querySelector(".q.active");
const titleOf = (question) => question.querySelector("legend").firstChild.textContent.trim();

// The guidelines' section that has the question's label as its heading.
function headingFor(question) {
  const headings = all("#guide .prose :is(h1, h2, h3)", document);
  return headings.find((heading) => heading.textContent.trim() === titleOf(question));
}

function showRubric(question) {
  const heading = headingFor(question);
  let list = heading?.nextElementSibling;
  while (list?.matches("p")) list = list.nextElementSibling;
  const anchors = list?.matches("ul") ? [...list.children] : [];
  const part = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });
  Object.assign(document.getElementById("rubric"), { lang: question.lang, dir: question.dir }).replaceChildren(
    ...(question.closest(".reply") ? [part("strong", "", titleOf(question).replace(/([.?!])?$/, (_, end) => `${end ?? "."} `))] : []),
    question.querySelector(".help").dataset.own,
    part("span", "anchors", anchors.map((anchor) => anchor.textContent).join("\u2003")),
  );
  const guide = document.getElementById("guide");
  if (heading) guide.scrollTop = heading.offsetTop - guide.querySelector(".spread").offsetHeight;
}

// The part of the window that the message and the buttons leave free.
function freeSpace() {
  return [desk.querySelector(".subject").offsetHeight + 10, innerHeight - desk.querySelector(".actions").offsetHeight - 4];
}

function bringIntoView(question) {
  if (question.closest(".actions")) return;
  const [top, bottom] = freeSpace();
  const card = question.closest(".card").getBoundingClientRect();
  const own = question.getBoundingClientRect();
  // A reply is read from its first line, even where that leaves its first scale out of sight.
  const fromItsStart = question.matches(".scales > :first-child");
  const box = fromItsStart || card.height <= bottom - top ? card : own;
  if (box.top < top || (box.bottom > bottom && fromItsStart)) scrollBy(0, box.top - top);
  else if (box.bottom > bottom) scrollBy(0, box.bottom - bottom);
}

function markChosen() {
  const chosen = all(".q:is(.pick, .rank) input:checked");
  all(".reply").forEach((reply, index) => {
    const places = chosen.filter((input) => Number(input.value) === index + 1).map((input) => input.closest(".q"));
    reply.querySelector(".chosen").textContent = places.map((q) => (q.matches(".rank") ? titleOf(q).split(" · ").pop() : "✓")).join(" ");
  });
}

// The length of a first sentence that all the texts share and go on from, which tells none of them apart.
function sharedStart(texts) {
  const sentence = texts[0]?.match(/^.*?[.!?] /)?.[0] ?? "";
  return texts.length > 1 && texts.every((text) => text.startsWith(sentence)) ? sentence.length : 0;
}

// The pick comes after the last reply, when the first is out of sight.
function showOpenings() {
  const replies = all(".reply > p");
  const from = sharedStart(replies.map((reply) => reply.textContent));
  for (const input of all(".whole .q:is(.pick, .rank) input")) {
    const { lang, dir, textContent } = replies[input.value - 1];
    const opening = Object.assign(document.createElement("span"), { className: "opening", lang, dir, ariaHidden: "true" });
    opening.textContent = (from ? "… " : "") + textContent.slice(from, from + 300);
    input.parentElement.append(opening);
  }
}

// A blank line takes half the height, so that more of a long reply is in sight.
function tightenParagraphs() {
  for (const reply of all(".reply > p").filter((one) => !one.children.length && one.textContent.includes("\n\n"))) {
    const gap = () => Object.assign(document.createElement("span"), { className: "gap", textContent: "\n" });
    reply.replaceChildren(...reply.textContent.split(/(?<=\n)\n/).flatMap((text, index) => (index ? [gap(), text] : [text])));
  }
}

// The choices are always in sight, so nothing else would make anyone look at the replies further down.
const reached = new WeakSet();

function noteReached() {
  if (!form()?.matches(".choosing")) return;
  const [, bottom] = freeSpace();
  all(".reply").filter((reply) => reply.getBoundingClientRect().top < bottom - 50).forEach((reply) => reached.add(reply));
}

addEventListener("scroll", noteReached, { passive: true });

desk.addEventListener("submit", (event) => {
  if (event.defaultPrevented || !form()?.matches(".choosing:not([data-earlier])")) return;
  noteReached();
  const unseen = all(".reply").find((reply) => !reached.has(reply));
  if (!unseen) return;
  event.preventDefault();
  event.stopPropagation();
  complain(worded("desk", "unread", { reply: unseen.querySelector("h2").textContent }));
  scrollBy(0, unseen.getBoundingClientRect().top - freeSpace()[0]);
}, true);

// Some questions come before the replies, and stay as they were answered once those have been seen.
const repliesSeen = () => document.getElementById("replies-seen");
const holdingBack = () => repliesSeen()?.checked === false;
// Kept apart from the draft, which a skip drops.
const firstKey = () => `first-${form().dataset.draft}`;

function stage() {
  if (!repliesSeen()) return;
  const [later, seen] = [document.getElementById("later"), repliesSeen().checked];
  later.open = later.querySelector("summary").hidden = seen;
  form().querySelector(".actions .primary").hidden = !seen;
  for (const question of all(".q", later)) question.hidden = !seen;
  if (!seen) return;
  showDependents();
  for (const input of all("#first .q input")) {
    if (input.type === "radio") input.disabled = !input.checked;
    else input.readOnly = true;
  }
}

function showReplies(event) {
  event.preventDefault();
  event.stopPropagation();
  // Submitting has the page say what is missing, or that the message is still blurred.
  if (event.type === "click") return form().requestSubmit();
  if (!all("#first input[type=number]").every((input) => input.reportValidity())) return;
  repliesSeen().checked = true;
  store.set(firstKey(), stateOf(all("#first input")));
  saveDraft();
  stage();
  activate(desk.querySelector("#later .q:not([hidden])"));
}

desk.addEventListener("submit", (event) => { if (!event.defaultPrevented && holdingBack()) showReplies(event); }, true);
desk.addEventListener("click", (event) => { if (event.target.closest("#later > summary")) showReplies(event); });
desk.addEventListener("input", () => { if (holdingBack()) stage(); });
desk.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const answered = saving && detail.xhr.status === 200 && detail.requestConfig.parameters.action !== "skip";
  if (answered && repliesSeen()) store.drop(firstKey());
});

desk.addEventListener("desk:started", () => {
  if (!inStudy()) return;
  const given = holdingBack() && store.get(firstKey());
  if (given) setState(all("#first input"), given);
  stage();
  if (given || holdingBack()) activate(unanswered() ?? asked()[0], false);
  tightenParagraphs();
  showOpenings();
  markChosen();
  history.scrollRestoration = "manual";
  requestAnimationFrame(() => bringIntoView(current()));
});

desk.addEventListener("desk:active", ({ target, detail }) => {
  if (!inStudy()) return;
  showRubric(target);
  document.documentElement.style.setProperty("--under-message", `${freeSpace()[0]}px`);
  if (detail.scroll) bringIntoView(target);
});

desk.addEventListener("desk:guide", () => { if (inStudy()) showRubric(current()); });

// Capturing, so that the draft is saved without the place that a reply has just left.
desk.addEventListener("input", ({ target }) => {
  if (!inStudy()) return;
  const ranking = (input) => input.name.replace(/:\d+$/, "");
  for (const other of target.closest(".q.rank") ? all(".q.rank input:checked") : []) {
    if (other !== target && other.value === target.value && ranking(other) === ranking(target)) other.checked = false;
  }
  markChosen();
}, true);

// After a tap, the rubric is that of the next scale. The page stays still under the finger.
desk.addEventListener("click", (event) => {
  if (!event.detail || !inStudy() || !event.target.matches(".scales input[type=radio]")) return;
  setTimeout(() => activate(asked()[asked().indexOf(event.target.closest(".q")) + 1], false));
});

function sameScale(by) {
  const [replies, reply] = [all(".reply"), current().closest(".reply")];
  const other = replies[replies.indexOf(reply) + by];
  if (other) activate(all(".q", other)[all(".q", reply).indexOf(current())]);
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!inStudy() || typing(target) || target.closest("#guide") || event.ctrlKey || event.metaKey || event.altKey) return;
  const by = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[key];
  const vertical = key === "ArrowUp" || key === "ArrowDown";
  // After a slip of the finger, Backspace is for the last digit, not the last task.
  if (key === "Backspace" && current() !== asked()[0]) step(-1);
  else if (by && vertical && form().matches(".choosing")) scrollBy(0, by * 80);
  else if (by && !vertical && current().closest(".reply")) sameScale(by);
  else if (key === "PageDown" || key === "PageUp" || (key === " " && target.matches(".q, :checked"))) {
    const [top, bottom] = freeSpace();
    scrollBy(0, (key === "PageUp" || event.shiftKey ? -0.9 : 0.9) * (bottom - top));
  } else return;
  event.preventDefault();
  event.stopPropagation();
}, true);
