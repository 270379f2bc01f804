// A list of any length, of which only the rows in view are elements.
class Table {
  static ROW_HEIGHT = 28;

  constructor(drawRow) {
    this.drawRow = drawRow;
    this.rows = [];
    this.view = document.getElementById("table");
    this.view.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.view);
  }

  show(rows) {
    this.rows = rows;
    document.getElementById("extent").style.height = `${rows.length * Table.ROW_HEIGHT}px`;
    this.view.scrollTop = 0;
    this.draw();
  }

  draw() {
    const first = Math.max(0, Math.floor(this.view.scrollTop / Table.ROW_HEIGHT) - 5);
    const count = Math.ceil(this.view.clientHeight / Table.ROW_HEIGHT) + 10;
    const shown = document.getElementById("rows");
    shown.style.transform = `translateY(${first * Table.ROW_HEIGHT}px)`;
    shown.replaceChildren(...this.rows.slice(first, first + count).map(this.drawRow));
  }

  // The row `step` away from `row`, scrolled into view.
  move(row, step) {
    const at = Math.max(0, Math.min(this.rows.length - 1, this.rows.indexOf(row) + step));
    const top = at * Table.ROW_HEIGHT;
    const lowest = top + 2 * Table.ROW_HEIGHT - this.view.clientHeight;
    this.view.scrollTop = Math.min(top, Math.max(this.view.scrollTop, lowest));
    return this.rows[at];
  }
}
