// What protects the rater on the labelling page: messages blurred until asked for, and break reminders.
"use strict";

const veiled = () => Boolean(desk.querySelector("[data-reveal]"));

function reveal() {
  desk.querySelector("[data-reveal]").remove();
  all("[data-veiled]").forEach((part) => { part.inert = false; });
  if (!form()) return;
  complain("");
  activate(desk.querySelector(".q.active"), false);
}

desk.addEventListener("click", (event) => { if (event.target.closest("[data-reveal]")) reveal(); });

// On the window and capturing, to come before the page's other keys.
addEventListener("keydown", (event) => {
  if (document.querySelector("#break[open], #support:popover-open")) return event.stopPropagation();
  if (event.key !== " " || !veiled() || typing(event.target) || event.target.closest("a, button, .toggle, #guide")) return;
  event.preventDefault();
  event.stopPropagation();
  if (!event.repeat && !busy()) reveal();
}, true);

// An answer to a message that nobody has read would be a wrong label.
addEventListener("submit", (event) => {
  if (event.target !== form() || !veiled()) return;
  event.preventDefault();
  event.stopPropagation();
  complain(desk.querySelector("[data-reveal]").dataset.reveal);
}, true);

function remindOfBreaks(dialog) {
  const MINUTE = 60_000;
  const [work, rest] = [dialog.dataset.work, dialog.dataset.rest].map((minutes) => minutes * MINUTE);
  const clock = dialog.querySelector(".clock");
  // Stored, so that reloads and other tabs share one stretch. `seen` is when a message was last on screen.
  let stretch = { due: 0, seen: 0 };
  const read = () => (stretch = store.get("stretch") ?? stretch);

  function resume(snooze = false) {
    const now = Date.now();
    if (now - read().seen >= rest) stretch.due = now + work;
    else if (snooze) stretch.due = now + Math.min(5 * MINUTE, work);
    stretch.seen = now;
    store.set("stretch", stretch);
  }

  function tick() {
    const now = Date.now();
    if (dialog.open) {
      const left = Math.ceil((stretch.seen + rest - now) / 1000);
      clock.textContent = left > 0 ? `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}` : clock.dataset.over;
    } else if (!document.hidden && desk.querySelector(".subject")) {
      store.set("stretch", Object.assign(read(), { seen: now }));
      if (now < stretch.due || busy() || typing(document.activeElement)) return;
      dialog.showModal();
      tick();
    }
  }

  dialog.addEventListener("close", () => resume(true));
  document.addEventListener("visibilitychange", () => { if (!document.hidden && !dialog.open) resume(); });
  resume();
  setInterval(tick, 1000);
}

if (document.getElementById("break")) remindOfBreaks(document.getElementById("break"));
