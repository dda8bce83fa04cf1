// Conveniences for annotators. Every page works without this script.
const form = document.querySelector("main form");

// Storage throws in some embedded browsers.
function withStorage(action) {
  try {
    action(sessionStorage);
  } catch {}
}

// Each digit answers one question and moves on to the next, so "3" then "8" answers two.
function enableNumberKeys(toggle) {
  const groups = [...form.querySelectorAll("[data-number-keys]")];
  const inputsOf = (group) => [...group.querySelectorAll("input")];
  // Among more than ten choices, "1" then "2" could be one answer or two. So could "1" then "0"
  // among ten, if a box for a number comes next.
  const mostChoices = (group) => (controlAfter(group)?.type === "number" ? 9 : 10);
  if (!groups.length || groups.some((group) => inputsOf(group).length > mostChoices(group))) return;
  let active = groups[0];
  // After "1" on ten choices, a "0" still belongs to the same question.
  let awaitingZero = null;

  function activate(group) {
    active?.classList.remove("takes-keys");
    active = group;
    active?.classList.add("takes-keys");
  }

  function controlAfter(group) {
    const controls = [...form.querySelectorAll("input:not([hidden], [type=range]), textarea")];
    return controls[controls.indexOf(inputsOf(group).at(-1)) + 1];
  }

  function choose(group, number) {
    const input = inputsOf(group)[number - 1];
    input.checked = true;
    (controlAfter(group) ?? input).focus();
  }

  for (const group of groups) {
    if (group.matches(".scale:not(.labelled)")) continue;
    inputsOf(group).forEach((input, index) => {
      const key = Object.assign(document.createElement("kbd"), { textContent: index + 1 });
      key.setAttribute("aria-hidden", "true");
      input.parentElement.append(key);
    });
  }
  const show = () => document.body.classList.toggle("with-keys", toggle.checked);
  withStorage((storage) => (toggle.checked = !storage.getItem("no keys")));
  toggle.parentElement.hidden = false;
  toggle.addEventListener("change", () => {
    withStorage((storage) => storage.setItem("no keys", toggle.checked ? "" : "yes"));
    show();
  });
  show();
  activate(active);

  form.addEventListener("focusin", ({ target }) => {
    if (target.matches("input, textarea")) activate(target.closest("[data-number-keys]"));
  });
  form.addEventListener("pointerdown", () => (awaitingZero = null));
  // Once the main answer has been clicked, a digit must not change it.
  groups[0].addEventListener("change", () => {
    const next = controlAfter(groups[0]);
    if (next) activate(next.closest("[data-number-keys]"));
  });

  document.addEventListener("keydown", (event) => {
    if (!toggle.checked || event.altKey || event.ctrlKey || event.metaKey) return;
    // By the key's place too, since some layouts need Shift for digits or have other digits.
    const digit = /^\d$/.test(event.key) ? event.key : /^Digit(\d)$/.exec(event.code)?.[1];
    if (digit === undefined) {
      if (event.key !== "Shift") awaitingZero = null;
      return;
    }
    const group = digit === "0" ? awaitingZero : active;
    const number = Number(digit) || 10;
    awaitingZero = null;
    if (!group || number > inputsOf(group).length) return;
    event.preventDefault();
    if (event.repeat) return;
    choose(group, number);
    if (number === 1 && inputsOf(group).length === 10) awaitingZero = group;
  });
}

// Enter goes on from a page that asks nothing. A key that is held down goes on only once.
function enableEnter() {
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.target.closest("a, summary, textarea")) return;
    if (event.repeat) event.preventDefault();
    else if (!event.target.closest("button, input") && form.querySelector(".guarded")) {
      form.requestSubmit();
    }
  });
}

// A slider fills in the box beside it. Until it is moved, the box stays empty.
function enableSlider(slider) {
  const box = document.getElementById(slider.dataset.slides);
  const follow = () => {
    slider.classList.toggle("untouched", box.value === "");
    if (box.value !== "") slider.value = box.value;
  };
  for (const name of ["input", "click"]) {
    slider.addEventListener(name, () => {
      box.value = slider.value;
      follow();
    });
  }
  box.addEventListener("input", follow);
  slider.hidden = false;
  follow();
}

// Dragging across words gives them all the opposite of the first word's state.
function enableDragging(panel) {
  const boxes = [...panel.querySelectorAll("input")];
  const indexAt = (event) => boxes.indexOf(document.elementFromPoint(event.clientX, event.clientY));
  let drag = null;

  panel.addEventListener("pointerdown", (event) => {
    const first = event.button === 0 ? indexAt(event) : -1;
    drag = first < 0 ? null : { first, before: boxes.map((box) => box.checked), hasMoved: false };
  });
  document.addEventListener("pointermove", (event) => {
    const last = drag && event.buttons ? indexAt(event) : -1;
    if (last < 0 || (last === drag.first && !drag.hasMoved)) return;
    drag.hasMoved = true;
    const [low, high] = [Math.min(drag.first, last), Math.max(drag.first, last)];
    boxes.forEach((box, index) => {
      box.checked = index >= low && index <= high ? !drag.before[drag.first] : drag.before[index];
    });
  });
  // The browser has taken the gesture for scrolling, which must mark nothing.
  document.addEventListener("pointercancel", () => {
    drag?.before.forEach((isChecked, index) => (boxes[index].checked = isChecked));
    drag = null;
  });
  // A drag that ends where it began is followed by a click, which must not undo it.
  panel.addEventListener("click", (event) => drag?.hasMoved && event.preventDefault());
  document.addEventListener("pointerup", () => {
    const ended = drag;
    setTimeout(() => drag === ended && (drag = null));
  });
  panel.dataset.drags = "";
}

// The words are one stop for Tab. Arrows move among them, and with Shift they carry the mark along.
function enableArrowKeys(panel) {
  const boxes = [...panel.querySelectorAll("input")];
  const makeStop = (stop) => boxes.forEach((box) => (box.tabIndex = box === stop ? 0 : -1));
  makeStop(boxes[0]);
  panel.addEventListener("focusin", ({ target }) => makeStop(target));
  panel.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const from = boxes.indexOf(event.target);
    const ahead = getComputedStyle(event.target).direction === "rtl" ? -1 : 1;
    const to = {
      ArrowRight: from + ahead,
      ArrowLeft: from - ahead,
      ArrowDown: from + 1,
      ArrowUp: from - 1,
      Home: 0,
      End: boxes.length - 1,
    }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    if (!boxes[to]) return;
    if (event.shiftKey) {
      const run = boxes.slice(Math.min(from, to), Math.max(from, to) + 1);
      run.forEach((box) => (box.checked = event.target.checked));
    }
    boxes[to].focus();
  });
}

// The server keeps the time. This only shows it, and says aloud when it has run out.
function enableCountdown(timer) {
  const [clock, announcement] = timer.children;
  const end = performance.now() + 1000 * Number(timer.dataset.seconds);
  function tick() {
    const left = Math.max(0, Math.ceil((end - performance.now()) / 1000));
    timer.dataset.seconds = left;
    clock.textContent = left ? `${timer.dataset.left} ${left}` : "";
    if (left) setTimeout(tick, 250);
    else announcement.textContent = timer.dataset.up;
  }
  tick();
}

// The stylesheet needs a long text's height to keep only its end in view.
function measurePinnedText(panel) {
  new ResizeObserver(() => panel.style.setProperty("--height", `${panel.offsetHeight}px`)).observe(panel);
  panel.dataset.pinned = "measured";
}

if (form) {
  const toggle = document.getElementById("keys");
  if (toggle) enableNumberKeys(toggle);
  enableEnter();
  document.querySelectorAll("[data-slides]").forEach(enableSlider);
  document.querySelectorAll(".markable").forEach(enableDragging);
  document.querySelectorAll(".markable").forEach(enableArrowKeys);
  document.querySelectorAll("[data-needs-script]").forEach((hint) => (hint.hidden = false));
  document.querySelectorAll(".timer").forEach(enableCountdown);
  document.querySelectorAll("[data-pinned]").forEach(measurePinnedText);
}
