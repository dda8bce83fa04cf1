// A refresh would close whatever the reader has opened, so it waits.
document.addEventListener("htmx:beforeRequest", (event) => {
  if (event.detail.elt.querySelector("details[open]")) event.preventDefault();
});
