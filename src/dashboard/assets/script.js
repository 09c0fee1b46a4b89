// Keeps the parts of a page that have `data-live` up to date, and keeps the answers to clashes that
// are not yet sent. Every page works without it.

/** The address without the token, which the cookie now holds, and without the notice. */
function tidyAddress() {
  const address = new URL(location.href);
  address.searchParams.delete("token");
  address.searchParams.delete("notice");
  history.replaceState(null, "", address);
}

/** The parts in which the user has typed or chosen something, which must not be replaced. */
const edited = new WeakSet();
/** Each live part's HTML as the server last sent it, by id. */
const received = new Map(liveParts(document).map((part) => [part.id, part.outerHTML]));
let isPointerDown = false;

/** @param {Document} page */
function liveParts(page) {
  return [...page.querySelectorAll("[data-live]")];
}

/**
 * Where the tab keeps a field's value. A field's name is a digest of its clash, and fits no other.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 */
function answerKey(field) {
  return `${field.form && new FormData(field.form).get("project")} ${field.name}`;
}

/**
 * Brings back what was chosen and typed before another action loaded the page again.
 * @param {ParentNode} within
 */
function restoreAnswers(within) {
  for (const clash of within.querySelectorAll(".clash")) {
    for (const radio of clash.querySelectorAll("input")) {
      if (sessionStorage.getItem(answerKey(radio)) === radio.value) radio.checked = true;
    }
    const draft = clash.querySelector("textarea");
    if (draft) draft.value = sessionStorage.getItem(answerKey(draft)) ?? draft.value;
  }
}

/** @param {Element} part */
function isInUse(part) {
  const selection = getSelection();
  const isSelected = selection?.isCollapsed === false && selection.containsNode(part, true);
  const isFilledIn = [...part.querySelectorAll("form:not([popover])")].some((it) => edited.has(it));
  return isPointerDown || isSelected || isFilledIn || part.querySelector(":popover-open") !== null;
}

/**
 * Replaces a part, keeping what is unfolded, the focus and the sideways scroll.
 * @param {Element} part
 * @param {Element} fresh
 */
function replace(part, fresh) {
  for (const details of part.querySelectorAll("details[id][open]")) {
    fresh.querySelector(`#${CSS.escape(details.id)}`)?.setAttribute("open", "");
  }
  /** @param {Element} within */
  const controls = (within) => [...within.querySelectorAll("a, button, summary, [tabindex]")];
  /** @param {Element} control */
  const identity = (control) =>
    `${control.getAttribute("href")} ${control.id || control.textContent}`;
  const focused = controls(part).find((control) => control === document.activeElement);
  const left = part.querySelector(".scroll")?.scrollLeft;
  part.replaceWith(fresh);
  restoreAnswers(fresh);
  fresh.querySelector(".scroll")?.scrollTo({ left });
  const twin = focused && controls(fresh).find((it) => identity(it) === identity(focused));
  if (twin instanceof HTMLElement) twin.focus({ preventScroll: true });
}

async function refresh() {
  const response = await fetch(location.href).catch(() => null);
  const text = await response?.text().catch(() => null);
  const warning = document.getElementById("offline");
  if (warning) warning.hidden = Boolean(response?.ok && text);
  if (!response?.ok || !text) return;
  const page = new DOMParser().parseFromString(text, "text/html");
  for (const part of liveParts(document)) {
    const fresh = page.getElementById(part.id);
    if (fresh && fresh.outerHTML !== received.get(part.id) && !isInUse(part)) {
      received.set(part.id, fresh.outerHTML);
      replace(part, fresh);
    }
  }
}

/** `data-live` is the pause between two requests, in milliseconds. */
async function follow() {
  while (liveParts(document).length > 0) {
    const pauses = liveParts(document).map((part) => Number(part.getAttribute("data-live")));
    await new Promise((resolve) => setTimeout(resolve, Math.min(...pauses)));
    if (!document.hidden) await refresh();
  }
}

addEventListener("input", ({ target }) => {
  const form = target instanceof Element && target.closest("form");
  if (form) edited.add(form);
  const isField = target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
  if (isField && target.closest(".clash")) sessionStorage.setItem(answerKey(target), target.value);
});
for (const type of ["pointerdown", "pointerup", "pointercancel"]) {
  addEventListener(type, () => {
    isPointerDown = type === "pointerdown";
  });
}
// A second click would be refused as stale, and hide that the first one worked.
addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
  edited.add(form);
});
addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

tidyAddress();
restoreAnswers(document);
follow();
