// Number keys choose an answer, and Enter then sends it. The page works the same without this.
const toggle = document.getElementById("keys");
const choices = [...document.querySelectorAll('input[name="answer"]')].slice(0, 9);

// Storage throws in some embedded browsers.
function remembering(action) {
  try {
    action(sessionStorage);
  } catch {}
}

function show() {
  document.body.classList.toggle("with-keys", toggle.checked);
}

choices.forEach((choice, index) => {
  const key = Object.assign(document.createElement("kbd"), { textContent: index + 1 });
  key.setAttribute("aria-hidden", "true");
  choice.parentElement.append(key);
});
remembering((storage) => (toggle.checked = !storage.getItem("no keys")));
toggle.parentElement.hidden = false;
show();

toggle.addEventListener("change", () => {
  remembering((storage) => storage.setItem("no keys", toggle.checked ? "" : "yes"));
  show();
});

document.addEventListener("keydown", (event) => {
  if (!toggle.checked || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.target.matches("textarea")) return;
  // By the key's place too, since some layouts need Shift for digits or have other digits.
  const digit = /^[1-9]$/.test(event.key) ? event.key : /^Digit([1-9])$/.exec(event.code)?.[1];
  // On a rating scale, a digit is a point of that.
  const choice = (event.target.closest(".scale")?.querySelectorAll("input") ?? choices)[digit - 1];
  if (choice) {
    event.preventDefault();
    choice.checked = true;
    choice.focus();
  }
});
