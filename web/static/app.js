// Adds live updates, keys and notifications to pages that already work without it.
// The rule throughout: nothing moves under a person's pointer or cursor, and no digest changes unless they ask.

const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const queue = $("#queue");
const LINGER_MS = 8000; // how long a decided row stays, to say who decided it
const REST_MS = 400; // between two fetches of the page, however busy the gate is

const setting = {
  get(name) { try { return localStorage.getItem(`yesonce.${name}`); } catch { return null; } },
  set(name, value) { try { localStorage.setItem(`yesonce.${name}`, value); } catch { say("This browser cannot keep settings."); } },
};

let toastTimer;
function say(text, tone = "plain") {
  const toast = $("#toast");
  toast.textContent = text;
  toast.dataset.tone = tone;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), 4000 + 40 * text.length);
}

async function request(url, options) {
  const response = await fetch(url, { ...options, headers: { "X-Yesonce-Script": "1" } });
  if (response.status === 401 && !signingOut) location.reload();
  return response;
}

// What the person is busy with

const pointer = { x: -99, y: -99, movedAt: -Infinity };
let lastShift = { x: -99, y: -99, at: -Infinity };
for (const type of ["pointermove", "pointerdown"]) {
  addEventListener(type, (event) => Object.assign(pointer, { x: event.clientX, y: event.clientY, movedAt: performance.now() }), true);
}
const shifted = () => (lastShift = { ...pointer, at: performance.now() });

// The second half of a double click, or a click on what has just slid under a resting pointer, decides nothing.
addEventListener("click", (event) => {
  if (!event.detail || !event.target.closest("[data-decision] button")) return;
  const resting = Math.hypot(event.clientX - lastShift.x, event.clientY - lastShift.y) < 4;
  if (event.detail > 1 || (resting && performance.now() - lastShift.at < 600)) event.preventDefault();
}, true);

const rows = () => $$(".row");
const isOpen = (row) => !row.matches(".settled");
const cursor = () => $(".row.cursor");
const inUse = (root) => !!$("details[open]", root) || $$("textarea", root).some((box) => box.value) || !getSelection().isCollapsed;

function onScreen(element) {
  const box = element.getBoundingClientRect();
  return box.bottom > 0 && box.top < innerHeight;
}

// A finger gives no warning, so on a touch screen every open row in sight counts as pointed at.
function pinnedRows() {
  const touch = matchMedia("(pointer: coarse)").matches && !document.hidden;
  const approached = performance.now() - pointer.movedAt < 1500;
  return rows().filter((row) => row.matches(":hover, .cursor, .busy, :focus-within") || (onScreen(row) && (approached || (touch && isOpen(row)))));
}

const movesPinned = (node) => pinnedRows().some((row) => !node.contains(row) && node.compareDocumentPosition(row) & Node.DOCUMENT_POSITION_FOLLOWING);

// Saying what became of an action, in the place of its buttons

function cover(holder, tag, text, tone) {
  const outcome = Object.assign(document.createElement(tag), { className: "outcome", textContent: text });
  outcome.dataset.tone = tone;
  $(".outcome", holder)?.remove();
  $(".decide", holder).append(outcome);
  for (const control of $$("form button, .pick input", holder)) Object.assign(control, { disabled: true, checked: false });
  for (const menu of $$(".menu", holder)) menu.open = false;
  holder.classList.add("settled");
  return outcome;
}

function settle(row, status, own) {
  const revised = status.digest !== row.dataset.digest;
  const changed = revised && (status.state === "pending" || status.state === row.dataset.state);
  if (changed) {
    if (!row.matches(".changed")) cover(row, "button", `${status.change}. Show it`, "warn").onclick = () => refresh(true);
  } else if (own || status.state !== row.dataset.state) {
    const text = revised && status.edited ? `${status.change}. ${status.text}` : status.text;
    if ($(".outcome", row)?.textContent !== text) cover(row, "a", text, status.tone).href = `/actions/${row.dataset.id}`;
    row.settledAt = Date.now();
    row.ended = status.ended;
  } else {
    return;
  }
  row.classList.toggle("changed", changed);
  countSelected();
}

async function statusesOf(holders) {
  if (!holders.length) return {};
  const query = new URLSearchParams(holders.slice(0, 100).map((holder) => ["id", holder.dataset.id]));
  return (await (await request(`/live/statuses?${query}`)).json()).statuses ?? {};
}

// Live updates

let shownQueue = queue?.innerHTML;
let untidy = false;

async function updateQueue(page, asked) {
  const fresh = $("#queue", page);
  const twinOf = (row) => page.getElementById(row.id);
  const gone = rows().filter((row) => !row.ended && twinOf(row)?.dataset.digest !== row.dataset.digest);
  const statuses = await statusesOf(gone);
  for (const row of gone) if (statuses[row.dataset.id]) settle(row, statuses[row.dataset.id]);
  if ($("#tabs").innerHTML !== $("#tabs", page).innerHTML) $("#tabs").replaceChildren(...$("#tabs", page).childNodes);

  const newBanners = $("#banners").innerHTML !== $("#banners", page).innerHTML;
  if (asked || (mayRebuild() && !gone.some(twinOf))) {
    if (untidy || newBanners || fresh.innerHTML !== shownQueue || $(".settled")) rebuild(page, fresh);
    return;
  }
  for (const row of rows().filter(isOpen)) updateNotes(row, twinOf(row));
  const withheld = $$(".row", fresh).filter((row) => !document.getElementById(row.id) && !append(row)).length;
  untidy = true;
  $("#refresh").hidden = !withheld && !newBanners;
  $("#refresh").textContent = withheld ? `Show ${withheld} new` : "Show a changed notice";
}

function mayRebuild() {
  const lingering = rows().some((row) => Date.now() - row.settledAt < LINGER_MS);
  return !lingering && !pinnedRows().length && !$(".changed, .pick :checked") && !(rows().length && inUse(queue));
}

function rebuild(page, fresh) {
  const at = cursor()?.id;
  const selected = $$(".pick :checked").map((box) => box.value);
  shownQueue = fresh.innerHTML;
  untidy = false;
  $("#refresh").hidden = true;
  $("#banners").replaceChildren(...$("#banners", page).childNodes);
  queue.replaceChildren(...fresh.childNodes);
  for (const box of $$(".pick input")) box.checked = selected.includes(box.value);
  if (at) moveCursor(document.getElementById(at));
  countSelected();
  shifted();
}

function updateNotes(row, fresh) {
  if (fresh?.dataset.digest !== row.dataset.digest || row.matches(":hover, .cursor, :focus-within")) return;
  const [notes, freshNotes] = [$(".row-notes", row), $(".row-notes", fresh)];
  if (notes.innerHTML === freshNotes.innerHTML) return;
  const [height, mustKeepHeight] = [row.offsetHeight, movesPinned(row)];
  const copy = freshNotes.cloneNode(true);
  notes.replaceWith(copy);
  if (mustKeepHeight && row.offsetHeight !== height) copy.replaceWith(notes);
}

// append adds a new row at the end of its section, unless that would move a row that is in use.
function append(fresh) {
  const section = document.getElementById(fresh.closest("section").id);
  if (movesPinned(section)) return false;
  const row = fresh.cloneNode(true);
  $('[data-decision="choose"]', row)?.remove(); // it stands apart from the rows that "the rest" would mean
  if (!$(".run:last-child:not(.group)", section)) {
    const run = Object.assign(document.createElement("div"), { className: "run" });
    run.append(document.createElement("ul"));
    $(".rows", section).append(run);
  }
  $(".run:last-child ul", section).append(row);
  section.hidden = false;
  $(".empty", queue)?.remove();
  shifted();
  return true;
}

async function updateAction(page) {
  const [shown, fresh] = [$("#action"), $("#action", page)];
  const sameState = shown.dataset.state === fresh.dataset.state;
  const sameDigest = shown.dataset.digest === fresh.dataset.digest;
  const busy = inUse(shown) || !!$(".decide:hover, :focus-visible", shown);
  if (shown.matches(".settled") || (sameDigest && sameState && (busy || shown.textContent === fresh.textContent))) return;
  if ($(".decide", shown) && (!sameDigest || inUse(shown))) {
    const status = (await statusesOf([shown]))[shown.dataset.id];
    cover(shown, "a", `${sameDigest ? status.text : status.change}. Show it`, "warn").href = `/actions/${shown.dataset.id}`;
    return;
  }
  shown.replaceWith(fresh);
  shifted();
}

let refreshing = false;
let again = null;
async function refresh(asked = false) {
  if (!queue && !$("#action")) return;
  if (refreshing) {
    again = { asked: asked || again?.asked };
    return;
  }
  refreshing = true;
  try {
    const response = await request(queue ? location.href : `/actions/${$("#action").dataset.id}`);
    if (response.ok) {
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      await (queue ? updateQueue(page, asked) : updateAction(page));
    }
  } catch (error) {
    if (!(error instanceof TypeError)) throw error; // fetch's way to say that the gate is out of reach
    if (asked) say("The gate cannot be reached.", "bad");
  } finally {
    await new Promise((rested) => setTimeout(rested, REST_MS));
    refreshing = false;
  }
  const next = again;
  again = null;
  if (next) refresh(next.asked);
}

$("#refresh")?.addEventListener("click", () => refresh(true));
setInterval(() => untidy && !document.hidden && mayRebuild() && refresh(), 2000);
setInterval(() => document.hidden || refresh(), 30000); // times such as "4 minutes ago" grow old

// One stream for all tabs, since a browser opens only six connections to a host.
// The tab that was last in front holds it, and passes on what it hears.

const tabs = new BroadcastChannel("yesonce");
let stream = null;
let ledAt = 0;
let heardAt = Date.now();
let last = null;
let signingOut = false;
$('[action="/logout"]').addEventListener("submit", () => (signingOut = true));

function lead() {
  if (stream && stream.readyState !== EventSource.CLOSED) return;
  ledAt = Date.now() + Math.random();
  heardAt = Date.now();
  tabs.postMessage({ type: "lead", at: ledAt });
  stream = new EventSource("/live");
  for (const type of ["change", "heartbeat", "signed-out"]) {
    stream.addEventListener(type, (event) => {
      const news = { type, ...JSON.parse(event.data) };
      if (type === "change") notify(news);
      tabs.postMessage(news);
      hear(news);
    });
  }
}

function resign() {
  stream?.close();
  stream = null;
}

function hear(news) {
  heardAt = Date.now();
  document.body.classList.remove("offline");
  if (news.type === "lead" && news.at > ledAt) resign();
  if (news.type === "left") lead();
  if (news.type === "signed-out" && !signingOut) location.assign(`/login?next=${encodeURIComponent(location.pathname + location.search)}`);
  if (news.type !== "change") return;
  last = { waiting: news.waiting, newest: news.newest > (last?.newest ?? "") ? news.newest : (last?.newest ?? "") };
  document.title = (news.waiting ? `(${news.count}) ` : "") + document.title.replace(/^\(\d+\+?\) /, "");
  Object.assign($("#waiting"), { textContent: news.count, hidden: !news.waiting });
  if (!document.hidden) refresh();
}

tabs.onmessage = (event) => hear(event.data);
addEventListener("focus", lead);
addEventListener("pageshow", lead);
addEventListener("pagehide", () => {
  if (stream) tabs.postMessage({ type: "left" });
  resign();
});
document.addEventListener("visibilitychange", () => document.hidden || (lead(), refresh()));
setInterval(() => {
  const silent = Date.now() - heardAt > 40000;
  document.body.classList.toggle("offline", !!stream && (silent || stream.readyState !== EventSource.OPEN));
  if (!silent && stream?.readyState !== EventSource.CLOSED) return;
  resign();
  lead();
  refresh(); // it finds out if the session has ended
}, 5000);

// Notifications

const notifying = () => window.Notification?.permission === "granted" && setting.get("notify") === "on";

function notify(news) {
  const arrived = last && news.newest > last.newest;
  if (!notifying() || document.hasFocus() || !(arrived || news.waiting > last?.waiting)) return;
  const title = news.waiting === 1 ? "1 action needs you" : `${news.count} actions need you`;
  const notification = new Notification(title, { body: arrived ? news.summary : "", tag: "yesonce", renotify: true });
  notification.onclick = () => window.focus();
}

const labelNotify = () => ($("#notify").textContent = notifying() ? "Turn off notifications" : "Turn on notifications");
// Phones have the name, but let only a service worker use it.
$("#notify").hidden = !window.Notification || !isSecureContext || matchMedia("(pointer: coarse)").matches;
$("#notify").addEventListener("click", async () => {
  const on = !notifying();
  if (on && (await Notification.requestPermission()) !== "granted") say("The browser blocks notifications from this site. Allow them in its settings.");
  setting.set("notify", on ? "on" : "off");
  labelNotify();
});
labelNotify();

// Deciding in place

queue && addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.decision || event.submitter?.hidden) return;
  event.preventDefault();
  const busy = form.closest(".row") ?? form;
  if (busy.matches(".busy, .settled")) return;
  const body = new URLSearchParams(new FormData(form));
  if (event.submitter?.name) body.set(event.submitter.name, event.submitter.value);
  busy.classList.add("busy");
  try {
    const answer = await (await request(form.action, { method: "POST", body })).json();
    const decided = rows().filter((row) => answer.statuses?.[row.dataset.id] && (row === busy || row.dataset.state === "pending"));
    for (const row of decided) settle(row, answer.statuses[row.dataset.id], true);
    if (answer.text) say(answer.text, answer.tone);
    if (decided.includes(cursor())) moveCursor(neighbour(1) ?? neighbour(-1));
  } catch {
    say("No answer came from the gate, so your decision may not be recorded. Deciding again is safe.", "bad");
  }
  busy.classList.remove("busy");
  untidy = true;
  refresh();
});

function countSelected() {
  if ($("#batch")) $("#batch-count").textContent = `${$$(".pick :checked").length} selected`;
}
queue?.addEventListener("change", countSelected);
if ($("#batch")) {
  $("#select-all").hidden = false;
  $("#select-all").addEventListener("click", () => {
    for (const box of $$(".pick :enabled")) box.checked = true;
    countSelected();
  });
}

// Keys

function moveCursor(row) {
  if (cursor()?.contains(document.activeElement)) document.activeElement.blur();
  cursor()?.classList.remove("cursor");
  row?.classList.add("cursor");
  row?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

function neighbour(step) {
  const ordered = step > 0 ? rows() : rows().reverse();
  return ordered.slice(ordered.indexOf(cursor()) + 1).find((row) => isOpen(row) || row.matches(".changed"));
}

function pressInQueue(key) {
  const batchButton = $(".pick :checked") && $(`#batch [value="${{ a: "accept", r: "reject" }[key]}"]`);
  if (batchButton) batchButton.click();
  else if (!cursor()) moveCursor(neighbour(1));
  else if (key === "j" || key === "k") moveCursor(neighbour(key === "j" ? 1 : -1) ?? cursor());
  else if (isOpen(cursor())) press($(`[data-key="${key}"]`, cursor()));
}

function pressOnAction(key) {
  const control = $(`#action [data-key="${key}"]`);
  if (!control || control.disabled || (key === "c" && $(".settled"))) return;
  control.form?.append(Object.assign(document.createElement("input"), { type: "hidden", name: "then", value: "next" }));
  press(control);
}

function press(control) {
  control?.click();
  if (control?.matches("summary")) $("button", control.parentNode).focus();
}

function closeMenus(except) {
  const open = $$(".menu[open]").filter((menu) => !menu.contains(except));
  for (const menu of open) {
    if (menu.contains(document.activeElement)) $("summary", menu).focus();
    menu.open = false;
  }
  return open.length > 0;
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]")) return;
  const key = event.key.toLowerCase();
  if (key === "escape") return void (closeMenus(null) || moveCursor(null));
  if (event.target.matches?.("textarea, select, input:not([type=checkbox])") || $(".menu[open]") || setting.get("keys") === "off") return;
  if (event.repeat && key !== "j" && key !== "k") return; // a held key must not decide row after row

  if (key === "?") $("#keys").showModal();
  else if (key === "/" && $("[type=search]")) $("[type=search]").focus();
  else if (key === "enter" && event.target === cursor()) ($("button.outcome", cursor()) ?? $(".row-summary", cursor())).click();
  else if (/^[jkarxc]$/.test(key)) (queue ? pressInQueue : pressOnAction)(key);
  else return;
  event.preventDefault();
});

// Tabbing into a row brings the cursor along, and a click elsewhere puts it away, so the keys act on what is marked.
queue?.addEventListener("focusin", (event) => {
  const row = event.target.closest(".row");
  if (!row || row === cursor() || !event.target.matches(":focus-visible")) return;
  cursor()?.classList.remove("cursor");
  row.classList.add("cursor");
});
addEventListener("pointerdown", (event) => {
  closeMenus(event.target);
  if (!cursor()?.contains(event.target)) cursor()?.classList.remove("cursor");
});

$("#show-keys").addEventListener("click", () => (closeMenus(null), $("#keys").showModal()));
for (const hint of $$("#show-keys, .key-hints")) hint.hidden = false;
$("#use-keys").checked = setting.get("keys") !== "off";
$("#use-keys").addEventListener("change", (event) => setting.set("keys", event.target.checked ? "on" : "off"));
