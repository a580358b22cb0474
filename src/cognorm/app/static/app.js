// Follows links and sends forms in the background, then makes the page match the server's answer.
//
//   <form data-live>        is sent when a control changes, with that control's name as `changed`
//   <form data-typed>       is sent as the user types
//   data-poll               asks for the page again while it is there
//   <button data-fetch=ID>  clicks the link with that id, as soon as there is one
//   <a data-focus=SELECTOR> moves the focus there, once the link has been followed
//   data-reveal             is scrolled into view
//   data-drop               on a file input, takes files that are dropped anywhere on the page

const POLL_MS = 400, TYPING_MS = 200;
const edited = new WeakSet(); // controls that hold something which the server has not yet seen
const awaited = new Set();
let queue = Promise.resolve(), waiting = 0, pollTimer, typingTimer, revealed;

// Requests go one at a time, and only the last answer is shown.
function load(url, { body, remember = "replaceState", quiet = false } = {}) {
  clearTimeout(pollTimer);
  waiting += 1;
  if (!quiet) document.documentElement.setAttribute("aria-busy", "true");
  queue = queue.then(async () => {
    try {
      const response = await fetch(url, body && { method: "POST", body });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      if (!page.querySelector("main")) throw new Error(response.statusText);
      const moved = new URL(response.url).pathname !== location.pathname;
      if (response.url !== location.href) history[moved ? "pushState" : remember](null, "", response.url);
      if (waiting === 1) show(page, moved);
    } catch {
      complain(document.body.dataset.stopped);
    } finally {
      waiting -= 1;
      if (!waiting) document.documentElement.removeAttribute("aria-busy");
    }
  });
}

function show(page, moved) {
  document.title = page.title;
  if (moved) document.querySelector("main").replaceChildren();
  morph(document.body, page.body);
  if (moved) document.querySelector("main").focus();
  settle();
}

function settle() {
  clearTimeout(pollTimer);
  const chosen = document.querySelector("[data-reveal]");
  if (chosen !== revealed) chosen?.scrollIntoView({ block: "nearest" });
  revealed = chosen;
  for (const id of awaited) {
    const link = document.getElementById(id);
    if (link?.href && awaited.delete(id)) link.click();
  }
  if (document.querySelector("[data-poll]")) {
    pollTimer = setTimeout(() => load(location.href, { quiet: true }), POLL_MS);
  }
}

function complain(text) {
  const alert = document.getElementById("trouble");
  alert.textContent = text;
  alert.hidden = false;
}

// Changes only what differs, so that focus, scrolling and half-typed text stay.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  const { value, checked } = fresh;
  if (old.tagName === "DETAILS") fresh.open = old.open;
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  morphChildren(old, fresh);
  if (old.matches("input:not([type=file]), select, textarea") && !edited.has(old)) {
    if (old.value !== value) old.value = value;
    if (old.tagName === "INPUT") old.checked = checked;
  }
}

function morphChildren(old, fresh) {
  const key = (node) => `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`;
  const spare = new Map();
  for (const child of old.childNodes) {
    if (!spare.has(key(child))) spare.set(key(child), []);
    spare.get(key(child)).push(child);
  }
  const pairs = [...fresh.childNodes].map((child) => [spare.get(key(child))?.shift(), child]);
  for (const unused of spare.values()) unused.forEach((child) => child.remove());
  let next = old.firstChild;
  for (const [kept, child] of pairs) {
    if (kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? child, next);
    if (kept) morph(kept, child);
  }
}

function send(form, { submitter, changed } = {}) {
  const body = new FormData(form, submitter);
  const url = new URL(submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? "", location);
  if (form.getAttribute("method") !== "post") {
    url.search = new URLSearchParams(body);
    return load(url);
  }
  if (changed) body.set("changed", changed);
  const large = [...body.values()].find((file) => file.size > Number(document.body.dataset.maxBytes));
  form.querySelectorAll("[type=file]").forEach((input) => (input.value = ""));
  if (large) return complain(document.body.dataset.tooLarge.replace("{}", () => large.name));
  load(url, { body });
}

addEventListener("click", (event) => {
  const link = event.target.closest("a[href]:not([target], [href^='#'])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (!link.hasAttribute("download")) {
    event.preventDefault();
    const { focus } = link.dataset;
    load(link.href, { remember: "pushState" });
    if (focus) queue.then(() => document.querySelector(focus)?.focus());
  } else if (waiting) {
    event.preventDefault(); // a download must follow the change that is on its way
    queue.then(() => (document.getElementById(link.id) ?? link).click());
  }
});

addEventListener("submit", (event) => {
  event.preventDefault();
  const { submitter, target } = event;
  if (submitter?.dataset.fetch) awaited.add(submitter.dataset.fetch);
  if (submitter || !target.matches("[data-live]")) send(target, { submitter });
});

addEventListener("input", ({ target }) => {
  edited.add(target);
  if (!target.form?.matches("[data-typed]")) return;
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => target.isConnected && send(target.form), TYPING_MS);
});

addEventListener("change", ({ target }) => {
  if (!target.form?.matches("[data-live]")) return;
  edited.delete(target);
  send(target.form, { changed: target.name });
});

addEventListener("focusout", ({ target }) => target.form?.matches("[data-live]") && edited.delete(target));

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  const input = event.target.closest("label")?.querySelector("[data-drop]") ?? document.querySelector("[data-drop]");
  if (!input) return;
  input.files = event.dataTransfer.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
});

addEventListener("popstate", () => load(location.href));
// Another tab may have changed the settings.
addEventListener("visibilitychange", () => document.hidden || load(location.href, { quiet: true }));
settle();
