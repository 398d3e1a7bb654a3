// The Draft page: asks again whenever the story changes, one question at a time.
import { attempt, call, valuesOf } from "./calling.js";
import { Marks } from "./marks.js";

const form = document.getElementById("draft");
const answers = document.getElementById("answers");
const compare = document.getElementById("compare");
const PAUSE = 120;
const marks = new Map([...document.querySelectorAll(".sheet textarea")].map((field) => [field.name, new Marks(field)]));
let timer, asking, stale;

async function ask() {
  stale = true;
  if (asking) return;
  asking = true;
  while (stale) {
    stale = false;
    const typed = valuesOf(form);
    sessionStorage.draft = JSON.stringify({ headline: typed.headline, other: typed.other, body: typed.body });
    typed.models = [...form.querySelectorAll("[data-model]:checked")].map((box) => box.dataset.model);
    typed.facts = Object.fromEntries([...form.querySelectorAll("[data-fact]")].map((box) => [box.dataset.fact, box.value]));
    await attempt(form, async () => {
      answers.classList.add("stale");
      const said = await (await call("POST", "/draft", typed)).json();
      answers.innerHTML = said.answers;
      document.getElementById("similar").innerHTML = said.similar;
      for (const [name, each] of marks) each.show(said.marks[name] ?? []);
      answers.classList.remove("stale");
    });
  }
  asking = false;
}

function showOther(shown) {
  document.getElementById("comparing").hidden = !shown;
  compare.setAttribute("aria-expanded", shown);
  compare.textContent = shown ? "Back to one headline" : "Compare two headlines";
  form.other.disabled = !shown;
  form.headline.labels[0].firstChild.textContent = shown ? "Headline A" : "Headline";
}

if (form) {
  // The story outlasts a look at another page, but not the tab.
  for (const [name, text] of Object.entries(JSON.parse(sessionStorage.draft ?? "{}"))) form[name].value = text;
  showOther(Boolean(form.other.value));
  form.addEventListener("submit", (event) => event.preventDefault());
  marks.forEach((each) => each.follow());
  form.addEventListener("input", () => {
    marks.forEach((each) => each.follow());
    document.getElementById("example")?.remove();
    clearTimeout(timer);
    timer = setTimeout(ask, PAUSE);
  });
  compare.addEventListener("click", () => {
    showOther(form.other.disabled);
    form.other.focus();
    ask();
  });
  if (form.headline.value || form.body.value) document.getElementById("example")?.remove();
  document.getElementById("example")?.addEventListener("click", ({ target }) => {
    form.headline.value = target.dataset.headline;
    form.body.value = target.dataset.body;
    form.headline.focus();
    form.dispatchEvent(new Event("input"));
  });
  ask();
}
