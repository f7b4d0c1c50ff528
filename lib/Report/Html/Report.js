"use strict";

// A number is in data-key, as an integer that may pass 2^53.
function keyOf(cell) {
  return cell.dataset.key ? BigInt(cell.dataset.key) : cell.textContent;
}

const collator = new Intl.Collator("en", { numeric: true });

function compare(left, right) {
  return typeof left === "bigint"
    ? Number(left - right)
    : collator.compare(left, right);
}

// The first click puts large numbers, or the start of the alphabet, on top.
// Empty cells go last in either order.
function sortBy(heading) {
  const order = heading.getAttribute("aria-sort");
  const descends = order
    ? order === "ascending"
    : heading.classList.contains("number");
  for (const other of heading.parentElement.cells)
    other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descends ? "descending" : "ascending");

  const body = heading.closest("table").tBodies[0];
  const entries = Array.from(body.rows, (row) => ({
    row,
    key: keyOf(row.cells[heading.cellIndex]),
  }));
  entries.sort((a, b) =>
    a.key === "" || b.key === ""
      ? (a.key === "") - (b.key === "")
      : compare(a.key, b.key) * (descends ? -1 : 1));
  for (const { row } of entries)
    body.append(row);
}

for (const heading of document.querySelectorAll(".list th"))
  heading.addEventListener("click", () => sortBy(heading));

// A row matches by its own text, and by the whole name of its function.
function textOf(row) {
  const link = row.querySelector("a");
  const whole = link && document.querySelector(`${link.hash} > p.whole`);
  return `${row.textContent} ${whole?.textContent ?? ""}`.toLowerCase();
}

const search = document.querySelector("input");
search.hidden = false;
search.addEventListener("input", () => {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const row of document.querySelectorAll(".list tbody tr")) {
    const text = textOf(row);
    row.hidden = !words.every((word) => text.includes(word));
  }
  const found = document.querySelectorAll("#functions .list tbody tr:not([hidden])");
  document.querySelector("output").value =
    search.value ? `Matching: ${found.length}.` : "";
});
