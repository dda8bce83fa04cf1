// Counts the signals that the study has chosen and that its consent page discloses.
// Only numbers are kept or sent, never any text or key. The page works without this script.
(() => {
  const MAX_COUNT = 1000000;
  const STORAGE_KEY = "signals";
  // Undo and redo only bring back text that was counted when it was first entered.
  const NOT_TYPING = /^(insertFrom(Paste|Drop|Yank)|history)/;

  const field = document.querySelector("input[data-counts]");
  const form = field.form;
  const page = form.getAttribute("action");
  const boxes = [...form.querySelectorAll("textarea")];
  const isBox = (target) => target.matches?.("textarea, input[type=number]");

  // Storage throws in some embedded browsers.
  function storedReport() {
    try {
      const stored = JSON.parse(sessionStorage.getItem(STORAGE_KEY));
      return stored.page === page ? stored.report : "";
    } catch {
      return "";
    }
  }

  // The server returns the counts with a faulty form, and the tab's storage has them after a reload.
  const earlier = [field.value, storedReport()].filter(Boolean).map((report) => new URLSearchParams(report));
  const counts = Object.fromEntries(
    field.dataset.counts.split(" ").map((name) => [name, Math.max(0, ...earlier.map((each) => Number(each.get(name)) || 0))]),
  );

  function save() {
    const whole = Object.entries(counts).map(([name, count]) => [name, Math.min(Math.round(count), MAX_COUNT)]);
    field.value = new URLSearchParams(whole).toString();
    try {
      sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ page, report: field.value }));
    } catch {}
  }

  function add(name, amount = 1) {
    counts[name] += amount;
    save();
  }

  function countCopies() {
    document.addEventListener("copy", ({ target }) => {
      if (!isBox(target) && String(getSelection()).trim()) add("copies");
    });
  }

  // Moving one's own words within the page's boxes is editing, and does not count as pasting.
  function countPastes() {
    let ownText = null;
    for (const name of ["copy", "cut", "dragstart"]) {
      document.addEventListener(name, ({ target }) => {
        ownText = boxes.includes(target) ? target.value.slice(target.selectionStart, target.selectionEnd) : null;
      });
    }
    for (const name of ["paste", "drop"]) {
      form.addEventListener(name, (event) => {
        const text = (event.clipboardData ?? event.dataTransfer)?.getData("text/plain").replace(/\r\n/g, "\n");
        if (!isBox(event.target) || !text || text === ownText) return;
        add("pastes");
        add("pasted_characters", text.length);
      });
    }
  }

  // An absence counts when the person comes back, since sending or reloading a page also hides it.
  // Losing focus does not count: the address bar and "find in page" cause that too.
  function countTabSwitches() {
    let leftAt = null;
    let isUnloading = false;
    addEventListener("pagehide", () => ([leftAt, isUnloading] = [null, true]));
    addEventListener("pageshow", () => (isUnloading = false));
    document.addEventListener("visibilitychange", () => {
      if (!document.hidden && leftAt !== null) {
        add("tab_switches");
        add("seconds_away", Math.max(0, Date.now() - leftAt) / 1000);
      }
      leftAt = document.hidden && !isUnloading ? Date.now() : null;
    });
  }

  // Characters are counted in place of keys, because phone keyboards, input method editors,
  // autocomplete and dictation all enter many characters at once.
  function countTyping(box) {
    let length = box.value.length;
    // Text that was entered before this script ran gets the benefit of the doubt.
    if (!earlier.length) add("typed_characters", length);
    box.addEventListener("input", (event) => {
      const growth = box.value.length - length;
      length = box.value.length;
      if (!event.isTrusted || NOT_TYPING.test(event.inputType ?? "")) return;
      // While composing, each event repeats the whole word so far.
      const inserted = event.isComposing ? 0 : (event.data?.length ?? 0);
      add("typed_characters", Math.max(growth, inserted));
    });
  }

  if ("copies" in counts) countCopies();
  if ("pastes" in counts) countPastes();
  if ("tab_switches" in counts) countTabSwitches();
  if ("typed_characters" in counts) boxes.forEach(countTyping);
  save();
})();
