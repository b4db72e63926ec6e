"use strict";

// Numbers come first, by their exact keys; then text; and cells with no value last, either way.
function compareCells(a, b, direction) {
  const group = (cell) => ("key" in cell.dataset ? 0 : cell.textContent === "-" ? 2 : 1);
  if (group(a) !== group(b)) {
    return group(a) - group(b);
  }
  const order =
    group(a) === 0
      ? Math.sign(Number(a.dataset.key) - Number(b.dataset.key))
      : a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  return direction * order;
}

function sortBy(heading) {
  const first = heading.classList.contains("text") ? "ascending" : "descending";
  const second = first === "ascending" ? "descending" : "ascending";
  const order = heading.getAttribute("aria-sort") === first ? second : first;
  for (const other of heading.parentElement.cells) {
    other.removeAttribute("aria-sort");
  }
  heading.setAttribute("aria-sort", order);
  const body = heading.closest("table").tBodies[0];
  const column = heading.cellIndex;
  const direction = order === "ascending" ? 1 : -1;
  const rows = [...body.rows];
  rows.sort((a, b) => compareCells(a.cells[column], b.cells[column], direction));
  for (const row of rows) {
    body.append(row);
  }
}

for (const heading of document.querySelectorAll("table.sortable th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sortBy(heading));
  heading.append(button);
}
