// What every page shares: htmx's token and failures, confirmations, and copy buttons.
"use strict";

// Read at send time, since signing in from another tab changes it.
document.addEventListener("htmx:configRequest", (event) => {
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/);
  if (token) event.detail.headers["X-CSRFToken"] = token[1];
  event.detail.formData.delete("csrfmiddlewaretoken");
});

// A message in the page's language, from a data attribute, with its {gaps} filled.
const worded = (id, name, gaps = {}) => document.getElementById(id).dataset[name].replace(/\{(\w+)\}/g, (_, gap) => gaps[gap]);

function whyItFailed(xhr) {
  if (xhr.getResponseHeader("Content-Type")?.startsWith("text/plain")) return xhr.responseText;
  if (!xhr.status) return worded("trouble", "unreachable");
  if (xhr.status === 403 || xhr.status === 404) return worded("trouble", "denied");
  return worded("trouble", "failed", { status: xhr.status });
}

document.addEventListener("htmx:afterRequest", (event) => {
  const { xhr, elt } = event.detail;
  const box = document.getElementById("trouble");
  const fine = xhr.status >= 200 && (xhr.status < 400 || xhr.getResponseHeader("HX-Redirect"));
  box.hidden = Boolean(fine) || elt.hasAttribute("data-own-errors");
  if (!box.hidden) box.textContent = whyItFailed(xhr);
});

// A page that reloads for newer figures must not take a half-filled form with it.
let typed = false;
document.addEventListener("input", () => (typed = true));
document.addEventListener("htmx:beforeRequest", (event) => {
  if (!typed || !event.detail.elt.hasAttribute("data-unless-typing")) return;
  event.preventDefault();
  event.detail.elt.textContent = "Reload the page for a newer count.";
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// For a form whose double click would count twice. One that got no reply can be sent again.
let sentAt = -Infinity;
document.addEventListener("submit", (event) => {
  if (!("once" in event.target.dataset)) return;
  if (event.timeStamp - sentAt < 10_000) event.preventDefault();
  else sentAt = event.timeStamp;
});

document.addEventListener("change", (event) => {
  if (event.target.closest("[data-submit-on-change]")) event.target.form.requestSubmit();
});

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const field = button.previousElementSibling;
  field.select();
  // The clipboard API needs HTTPS or localhost, and a lab's server often has neither.
  if (navigator.clipboard) await navigator.clipboard.writeText(field.value);
  else document.execCommand("copy");
  button.textContent = worded("trouble", "copied");
});
