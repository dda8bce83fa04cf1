// A refresh would close whatever the reader has opened, so it waits.
document.addEventListener("htmx:beforeRequest", (event) => {
  if (event.detail.elt.matches("#live:has(details[open])")) event.preventDefault();
});

// A page that refreshes itself says when it no longer can, rather than go on showing old figures.
function showStaleNotice(id) {
  for (const notice of document.querySelectorAll(".stale")) notice.hidden = notice.id !== id;
}
document.addEventListener("htmx:sendError", () => showStaleNotice("unreachable"));
document.addEventListener("htmx:beforeSwap", (event) => {
  const { status, responseURL } = event.detail.xhr;
  const signIn = document.querySelector("#signed-out a");
  if (new URL(responseURL).pathname === signIn.pathname) {
    event.detail.shouldSwap = false;
    showStaleNotice("signed-out");
  } else showStaleNotice(status >= 400 ? "unreachable" : null);
});

// Browsers offer the clipboard only on HTTPS and on the machine itself. Elsewhere, this selects.
for (const button of document.querySelectorAll("[data-copies]")) {
  const source = document.getElementById(button.dataset.copies);
  button.hidden = false;
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(source);
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected: now copy it";
    }
  });
}

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.asks;
  if (question && !confirm(question)) event.preventDefault();
  else if (event.target.enctype === "multipart/form-data" && event.submitter) event.submitter.textContent = "Uploading…";
});

// The second click of a double click would make a second copy, or ask for a page that has just gone.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button[data-once]")) event.preventDefault();
});

// Better to hear this before the upload than after.
for (const input of document.querySelectorAll("input[data-most]")) {
  input.addEventListener("change", () => {
    const most = Number(input.dataset.most);
    input.setCustomValidity(input.files[0]?.size > most ? `The limit is ${most / 2 ** 20} MB.` : "");
    input.reportValidity();
  });
}
