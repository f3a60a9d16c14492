for (const section of document.querySelectorAll(".examples")) {
  section.querySelector("input").addEventListener("input", (event) => {
    const words = event.target.value.toLowerCase().split(/\s+/);
    const rows = [...section.querySelectorAll("tbody tr")];
    for (const row of rows) {
      const text = row.textContent.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
    section.querySelector("output").textContent = `${rows.filter((row) => !row.hidden).length} shown`;
  });
}

// A link to a signal opens the cell that holds it.
document.addEventListener("click", (event) => {
  const target = event.target.closest("a[href^='#signal-']");
  if (target) document.querySelector(target.hash).closest("details").open = true;
});
