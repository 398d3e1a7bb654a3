// Marks behind the words of a text field. They stay with their words while the next answer is on its way.
export class Marks {
  #text = "";
  #kinds = []; // for each code unit of the text, the classes of its mark

  constructor(field) {
    this.field = field;
    this.copy = field.previousElementSibling;
  }

  /** `pieces` spell the text as it was when the server was asked: each is a string and its kinds. */
  show(pieces) {
    this.#text = pieces.map(([text]) => text).join("");
    this.#kinds = pieces.flatMap(([text, kinds]) => Array(text.length).fill(kinds.join(" ")));
    this.#draw();
  }

  follow() {
    if (this.field.value !== this.#text) this.#draw();
  }

  #draw() {
    const [old, text] = [this.#text, this.field.value];
    const shorter = Math.min(old.length, text.length);
    let [start, end] = [0, 0];
    const afterCaret = Math.min(shorter, text.length - this.field.selectionEnd); // an edit ends at the caret
    while (end < afterCaret && old.at(-1 - end) === text.at(-1 - end)) end++;
    while (start + end < shorter && old[start] === text[start]) start++;
    const typed = Array(text.length - start - end).fill("");
    const kinds = this.#kinds.slice(0, start).concat(typed, this.#kinds.slice(old.length - end));
    [this.#text, this.#kinds] = [text, kinds];

    const page = new DocumentFragment();
    for (let from = 0, to = 1; from < text.length; to++) {
      if (kinds[to] === kinds[from]) continue;
      const textContent = text.slice(from, to);
      page.append(kinds[from] ? Object.assign(document.createElement("mark"), { className: kinds[from], textContent }) : textContent);
      from = to;
    }
    this.copy.replaceChildren(page);
  }
}
