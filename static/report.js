// Narrows a long list of texts by a search and a class. Without scripts, the whole list shows.
for (const finder of document.querySelectorAll(".finder")) {
  const [search, tag, count] = finder.querySelectorAll("input, select, output");
  const entries = [...finder.nextElementSibling.children];
  const narrow = () => {
    const wanted = search.value.trim().toLowerCase();
    for (const entry of entries) {
      const found = entry.textContent.toLowerCase().includes(wanted);
      entry.hidden = !found || (tag.value !== "" && entry.dataset.tag !== tag.value);
    }
    count.value = `${entries.filter((entry) => !entry.hidden).length} of ${entries.length}`;
  };
  finder.addEventListener("input", narrow);
  finder.hidden = false;
  narrow();
}
