// The builder's live preview: one page of the saved draft, as an annotator will see it.
const panel = document.getElementById("live-preview");
const menus = [...panel.querySelectorAll("[data-menu]")];
const [screen, obstacle, note] = [".live-preview-screen", "[data-obstacle]", "[data-note]"].map(
  (selector) => panel.querySelector(selector),
);

// The choice outlasts a reload of the page, and a save of the draft that lacks it for a moment.
const wanted = new URLSearchParams(sessionStorage.getItem(panel.dataset.address) ?? "");
let isBusy = false;
let waiting = null;

async function fetchContents() {
  try {
    const response = await fetch(`${panel.dataset.address}?${wanted}`);
    if (response.redirected) return { obstacle: "You have been signed out. Sign in again." };
    if (response.ok) return await response.json();
    return { obstacle: "The server could not make the preview. Reload this page to try again." };
  } catch {
    return { obstacle: "The server could not be reached. Check your connection." };
  }
}

function fillMenu(menu, { options, chosen }) {
  const present = [...menu.options].map((option) => [option.value, option.text]);
  // Replacing the options would close a menu that is open.
  if (JSON.stringify(present) !== JSON.stringify(options)) {
    menu.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  }
  menu.value = chosen;
  menu.parentElement.hidden = menu.dataset.menu === "question" && options.length < 2;
}

// Each page gets a new frame, since changing a frame's page would add to the browser's history.
async function showPage(html, { keepsScroll }) {
  if (screen.lastElementChild?.srcdoc === html) return;
  const old = [...screen.children];
  const frame = document.createElement("iframe");
  Object.assign(frame, { title: "The annotator’s page", className: "loading", srcdoc: html });
  await new Promise((resolve) => {
    frame.addEventListener("load", resolve, { once: true });
    screen.append(frame);
  });
  // A link in the researcher's own text must not lead the frame away from the page.
  for (const link of frame.contentDocument.links) link.target = "_blank";
  if (keepsScroll) frame.contentWindow.scrollTo(0, old[0]?.contentWindow?.scrollY ?? 0);
  frame.className = "";
  for (const each of old) each.remove();
}

async function show(contents, options) {
  obstacle.textContent = contents.obstacle ? `There is no preview. ${contents.obstacle}` : "";
  note.textContent = contents.note ?? "";
  obstacle.hidden = !contents.obstacle;
  screen.hidden = !contents.html;
  for (const menu of menus) {
    if (contents.menus) fillMenu(menu, contents.menus[menu.dataset.menu]);
    else menu.parentElement.hidden = true;
  }
  if (contents.html) await showPage(contents.html, options);
}

// One request runs at a time, so quick saves of a large study do not pile up on the server.
async function refresh(options) {
  waiting = options;
  if (isBusy) return;
  panel.ariaBusy = isBusy = true;
  while (waiting) {
    const asked = waiting;
    waiting = null;
    const contents = await fetchContents();
    if (!waiting) await show(contents, asked);
  }
  panel.ariaBusy = isBusy = false;
}

// The panel may stand inside the design's form, which must not take a choice here for an edit.
for (const menu of menus) {
  menu.addEventListener("input", (event) => event.stopPropagation());
  menu.addEventListener("change", (event) => {
    event.stopPropagation();
    wanted.set(menu.dataset.menu, menu.value);
    sessionStorage.setItem(panel.dataset.address, wanted);
    refresh({ keepsScroll: false });
  });
}
document.body.addEventListener("draft-saved", () => refresh({ keepsScroll: true }));
refresh({ keepsScroll: false });
