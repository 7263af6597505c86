// Comforts on top of pages that work without them: live updates, shortcuts and a preview that fits.

const POLL_MS = 3000;
const DOUBLE_CLICK_MS = 800;
const FIRST_GLANCE_MS = 1500;

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];

// Reloading a page that answered a form would otherwise send the form again.
history.replaceState(null, "", location.href);

function poll(step) {
  const run = async () => {
    // A failed request is made again in the next round.
    if (!document.hidden) await step().catch(() => {});
    setTimeout(run, POLL_MS);
  };
  setTimeout(run, POLL_MS);
}

async function read(address) {
  const response = await fetch(address, { redirect: "error" });
  if (!response.ok) throw new Error(response.statusText);
  return response.text();
}

function keepListCurrent() {
  if (!one("#list[data-live]")) return;
  poll(async () => {
    const page = new DOMParser().parseFromString(await read(location.href), "text/html");
    const focused = document.activeElement.getAttribute("href");
    for (const part of all("[data-live]")) {
      const fresh = page.getElementById(part.id);
      if (!fresh || fresh.isEqualNode(part)) continue;
      const hadFocus = part.contains(document.activeElement);
      part.replaceWith(fresh);
      if (hadFocus) [...fresh.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus({ preventScroll: true });
    }
  });
}

// A draft that can be decided is never swapped under its reader's eyes.
function watchDraft() {
  const notice = one("[data-watch]");
  if (!notice) return;
  // The decision's form carries what has been typed over to the new version.
  one("#refresh")?.addEventListener("click", ({ target }) => Object.assign(one("#decision"), { action: target.dataset.send }).submit());
  poll(async () => {
    if (!notice.hidden || (await read(notice.dataset.watch)) === notice.dataset.version) return;
    if ("reload" in notice.dataset) location.replace(notice.querySelector("a").href);
    else notice.hidden = false;
  });
}

// The next draft's buttons appear where the last one's were.
function outlastDoubleClick() {
  const buttons = one("#done") ? all(".decision button") : [];
  buttons.forEach((button) => (button.disabled = true));
  setTimeout(() => buttons.forEach((button) => (button.disabled = false)), FIRST_GLANCE_MS);

  let sentAt = -Infinity;
  addEventListener("submit", (event) => {
    if (event.timeStamp - sentAt < DOUBLE_CLICK_MS) event.preventDefault();
    else sentAt = event.timeStamp;
  });
}

function fitPreview() {
  const frame = one("#preview");
  if (!frame) return;
  const observer = new ResizeObserver(([{ target }]) => (frame.style.height = `${target.scrollHeight + 3}px`));
  const observe = () => frame.contentDocument.body?.className && observer.observe(frame.contentDocument.body);
  frame.addEventListener("load", observe);
  observe();
}

// No key decides anything: it only moves to the button, which Enter then presses.
function useShortcuts() {
  const choice = one("#use-keys");
  if (!choice) return;
  choice.checked = localStorage.getItem("shortcuts") !== "off";
  choice.addEventListener("change", () => localStorage.setItem("shortcuts", choice.checked ? "on" : "off"));
  addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input, textarea, select");
    if (isTyping && event.key === "Escape") event.target.blur();
    if (isTyping || !choice.checked || event.ctrlKey || event.metaKey || event.altKey) return;
    const rows = all(".drafts a");
    const step = { j: 1, k: -1 }[event.key];
    const target = step ? rows[Math.max(0, rows.indexOf(event.target) + step)] : all("[data-key]").find(({ dataset }) => dataset.key === event.key);
    if (!target) return;
    event.preventDefault();
    if (!step && target.matches("a, [popovertarget]")) target.click();
    else target.focus();
  });
}

// With the keyboard, each arrow key would reload the list.
function applyFiltersAtOnce() {
  let byPointer = false;
  for (const select of all(".filters select")) {
    select.addEventListener("pointerdown", () => (byPointer = true));
    select.addEventListener("keydown", () => (byPointer = false));
    select.addEventListener("change", () => byPointer && select.form.requestSubmit());
  }
}

function offerOnClick(selector, act) {
  for (const button of all(selector)) {
    button.hidden = false;
    button.addEventListener("click", () => act(button));
  }
}

function chooseAllOrNone(button) {
  const boxes = [...button.closest("section").querySelectorAll("[type=checkbox]")];
  const isAnyOpen = boxes.some((box) => !box.checked);
  boxes.forEach((box) => (box.checked = isAnyOpen));
}

async function copy(button) {
  await navigator.clipboard.writeText(button.dataset.copy);
  button.textContent = "✓";
}

keepListCurrent();
watchDraft();
outlastDoubleClick();
fitPreview();
applyFiltersAtOnce();
if (navigator.clipboard) offerOnClick("[data-copy]", copy);
offerOnClick("[data-print]", () => print());
offerOnClick("[data-choose]", chooseAllOrNone);
useShortcuts();
