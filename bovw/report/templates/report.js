"use strict";
// Names reach the page only as textContent or attribute values, never as markup.
const examples = JSON.parse(document.getElementById("cells").textContent);
const matrix = document.querySelector(".matrix tbody");
const panel = document.getElementById("cell");
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const cellAt = (key) => matrix.querySelector(`[data-cell="${key}"]`);
let chosen;

function choose(cell) {
  chosen?.removeAttribute("aria-selected");
  chosen?.removeAttribute("tabindex");
  chosen = cell;
  cell.tabIndex = 0; // the matrix is one stop for the Tab key
  cell.setAttribute("aria-selected", "true");

  const row = cell.parentElement;
  const column = matrix.rows[cell.cellIndex - 1];
  const [truth, predicted] = [row, column].map((one) => one.cells[0].textContent);
  const count = Number(cell.textContent);
  const shown = examples[cell.dataset.cell] ?? [];
  panel.querySelector("h3").textContent = row === column ? `${truth}, recognised` : `${truth} taken for ${predicted}`;
  panel.querySelector("p").textContent = count
    ? `${count} of the class's ${row.dataset.images} test images; ${shown.length || "none"} shown.`
    : "No test image.";
  panel.querySelector(".photos").replaceChildren(
    ...shown.map(([image, name, confidence]) => {
      const figure = make("figure");
      figure.append(
        make("i", { className: `t${image}`, title: name, role: "img" }),
        make("figcaption", { textContent: `${Math.round(100 * confidence)}% sure` }),
      );
      return figure;
    }),
  );
}

matrix.addEventListener("click", (event) => {
  const cell = event.target.closest("td");
  if (!cell) return;
  choose(cell);
  cell.focus();
  panel.scrollIntoView({ block: "nearest" }); // on a phone it lies below the matrix
});

matrix.addEventListener("keydown", (event) => {
  const size = matrix.rows.length;
  const moves = {
    ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1],
    Home: [0, -size], End: [0, size], PageUp: [-size, 0], PageDown: [size, 0],
  };
  if (!(event.key in moves) || event.altKey || event.metaKey) return;
  event.preventDefault();
  const [down, across] = moves[event.key];
  const inside = (index) => Math.max(0, Math.min(size - 1, index));
  const row = matrix.rows[inside(chosen.parentElement.sectionRowIndex + down)];
  choose(row.cells[1 + inside(chosen.cellIndex - 1 + across)]);
  chosen.focus();
});

const mistakes = document.querySelectorAll("[data-show]");
for (const button of mistakes) button.addEventListener("click", () => choose(cellAt(button.dataset.show)));
choose(mistakes.length ? cellAt(mistakes[0].dataset.show) : matrix.rows[0].cells[1]);

const classes = document.querySelector(".classes tbody");
document.querySelector(".controls").hidden = false;
document.getElementById("find").addEventListener("input", ({ target }) => {
  for (const row of classes.rows) {
    row.hidden = !row.querySelector("b").textContent.toLowerCase().includes(target.value.toLowerCase());
  }
});
document.getElementById("order").addEventListener("change", ({ target }) => {
  classes.append(...[...classes.rows].sort((a, b) => a.dataset[target.value] - b.dataset[target.value]));
});
