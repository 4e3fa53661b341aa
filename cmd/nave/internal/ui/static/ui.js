// Keeps the page equal to what the server would render now. Every page works
// without this file, as of the time when it was loaded.

const root = document.documentElement;
let stream, reconnection, inUse;

// follow asks for the page's own address as a stream of renderings.
function follow() {
  clearTimeout(reconnection);
  stream?.close();
  if (isStill()) return connected("still");
  // A browser opens only six connections to a host, so hidden tabs give theirs up.
  if (document.hidden) return;
  stream = new EventSource(location.pathname + location.search);
  stream.onmessage = ({ data }) => {
    const app = new DOMParser().parseFromString(data, "text/html").getElementById("app");
    // Read halfway, the selection would lay out a shorter page, and so scroll it.
    inUse = [document.activeElement, getSelection().anchorNode];
    morph(document.getElementById("app"), app);
    document.title = app.dataset.title;
    connected("open");
    if (isStill()) follow();
  };
  stream.onerror = () => {
    stream.close();
    connected("lost");
    reconnection = setTimeout(follow, 1000);
  };
}

// isStill says that the page will not change: it is one answer of a cluster, a form, or the end of a session.
function isStill() {
  return "still" in document.getElementById("app").dataset;
}

function connected(state) {
  root.dataset.stream = state;
  document.getElementById("gone").hidden = state !== "lost";
}

// morph makes node look like wanted. It keeps the nodes that it can, and with
// them focus, selection, scroll positions and typed text.
function morph(node, wanted) {
  if (node.isEqualNode(wanted)) return node;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.data = wanted.data;
    return node;
  }
  for (const name of node.getAttributeNames()) {
    if (!wanted.hasAttribute(name) && name !== "open") node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const spare = Map.groupBy(node.childNodes, identity);
  const children = [...wanted.childNodes].map((child) => {
    const old = spare.get(identity(child))?.shift();
    return old ? morph(old, child) : child;
  });
  for (const unused of [...spare.values()].flat()) unused.remove();
  arrange(node, children);
  return node;
}

function identity(node) {
  return `${node.nodeName} ${node.id || node.dataset?.key || ""}`;
}

// arrange puts children in order. A node that moves loses focus, selection and
// scroll position, so text gives way to elements, and all to what is in use.
function arrange(parent, children) {
  let next = parent.firstChild;
  for (const child of children) {
    const stays = inUse.some((node) => child.contains(node));
    while (child.parentNode === parent && next !== child && (stays || next instanceof Text)) {
      next = next.nextSibling;
      next.previousSibling.remove();
    }
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

let typing;

// filter puts what was typed into the address. A page's first filter gets a step of its own in the history, so that Back
// undoes it and Forward brings it back.
function filter() {
  typing = clearTimeout(typing);
  const query = new URLSearchParams([...new FormData(document.getElementById("filters"))].filter(([, value]) => value));
  const address = query.size ? `?${query}` : location.pathname;
  if (history.state?.typed) history.replaceState({ typed: true }, "", address);
  else history.pushState({ typed: true }, "", address);
  follow();
}

// restore makes the filters and the page those of the address. After Back, a browser may have either out of date.
function restore() {
  typing = clearTimeout(typing);
  const query = new URLSearchParams(location.search);
  for (const input of document.querySelectorAll("#filters input")) input.value = query.get(input.name) ?? "";
  follow();
}

function click(event) {
  // A link that is followed at once must not lose the last letters.
  if (typing && event.target.closest("a")) filter();
  if (event.target.matches("[data-copy]")) copy(event.target);
  // As a link it would add a step to the history that looks like no other page.
  if (event.target.matches(".skip")) {
    event.preventDefault();
    document.getElementById("main").focus();
  }
}

async function copy(button) {
  const code = button.previousElementSibling;
  let outcome = "Copied";
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    getSelection().selectAllChildren(code);
    outcome = "Selected";
  }
  button.textContent = document.getElementById("said").textContent = outcome;
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

const steps = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

// neighbour returns the nearest link in one direction from a table's cell.
function neighbour(cell, [down, right]) {
  const { rows } = cell.closest("table");
  while ((cell = rows[cell.parentElement.rowIndex + down]?.cells[cell.cellIndex + right])) {
    const link = cell.querySelector("a");
    if (link) return link;
  }
}

function press(event) {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
  const cell = event.target.closest("td, th");
  let next;
  if (event.key === "/") next = document.getElementById("by-cluster");
  else if (cell && steps[event.key] && !event.shiftKey) next = neighbour(cell, steps[event.key]);
  if (next) {
    event.preventDefault();
    next.focus();
  }
}

document.addEventListener("keydown", press);
document.addEventListener("click", click);
document.addEventListener("input", ({ target }) => {
  if (!target.closest("#filters")) return;
  clearTimeout(typing);
  typing = setTimeout(filter, 250);
});
document.addEventListener("submit", (event) => {
  if (event.target.id !== "filters") return;
  event.preventDefault();
  filter();
});
document.addEventListener("visibilitychange", follow);
addEventListener("popstate", restore);
addEventListener("pageshow", ({ persisted }) => persisted && restore());
follow();
