// Every page but Draft: uploads, roles, and runs with their progress and results.
import { UNREACHABLE, attempt, call, detailOf, valuesOf } from "./calling.js";

const POLL = 250;
const REPORT_STYLE = "body{max-width:none;padding:0 0 1px}html{overflow:hidden}header>.brand,header>h1,body>footer{display:none}";
const on = (type, selector, act) =>
  document.addEventListener(type, (event) => {
    const target = event.target.closest(selector);
    if (target) act(target, event);
  });
let saving = Promise.resolve();

async function draw(panel, query = "") {
  const id = panel.dataset.run;
  const html = await (await call("GET", `/runs/${id}${query}`)).text();
  if (panel.dataset.run !== id) return;
  panel.innerHTML = html;
  panel.querySelector("iframe")?.addEventListener("load", ({ target }) => fit(target));
  // An error names the option that fixes it, which should then be in sight.
  const trouble = panel.querySelector(".trouble")?.textContent ?? "";
  for (const flag of panel.previousElementSibling.querySelectorAll("details code")) {
    flag.classList.toggle("named", trouble.includes(flag.textContent));
    if (flag.matches(".named")) flag.closest("details").open = true;
  }
}

/** A report is a page of its own. Here it loses its heading, and its frame takes its height. */
function fit(frame) {
  const page = frame.contentDocument;
  page.head.append(Object.assign(page.createElement("style"), { textContent: REPORT_STYLE }));
  const resize = () => (frame.style.height = `${Math.ceil(page.documentElement.getBoundingClientRect().height)}px`);
  new ResizeObserver(() => requestAnimationFrame(resize)).observe(page.body);
}

async function follow(panel) {
  const id = panel.dataset.run;
  const button = panel.previousElementSibling.querySelector("button");
  await draw(panel);
  try {
    while (panel.dataset.run === id && panel.querySelector(".working")) {
      button.ariaDisabled = "true";
      const run = await (await call("GET", `/api/runs/${id}`)).json();
      if (run.state !== "waiting" && run.state !== "running") return await draw(panel);
      const [words, bar] = panel.querySelector(".working").children;
      const doing = run.state === "waiting" ? "Waiting for another job" : run.doing;
      if (words.textContent !== doing) words.textContent = doing;
      if (run.share === null) bar.removeAttribute("value");
      else bar.value = run.share;
      await new Promise((wake) => setTimeout(wake, POLL));
    }
  } finally {
    button.ariaDisabled = null;
  }
}

for (const panel of document.querySelectorAll(".run:not([data-run=''])")) {
  attempt(panel.previousElementSibling, () => follow(panel));
}

on("submit", "[data-job]", (form, event) => {
  event.preventDefault();
  if (form.querySelector("button").ariaDisabled) return;
  const panel = form.nextElementSibling;
  form.querySelector(".trouble").hidden = true;
  form.querySelector("button").ariaDisabled = "true";
  attempt(form, async () => {
    try {
      panel.dataset.run = (await (await call("POST", "/api/runs", { job: form.dataset.job, ...valuesOf(form) })).json()).id;
    } finally {
      form.querySelector("button").ariaDisabled = null;
    }
    await follow(panel);
  });
});

const formOf = (part) => part.closest(".run").previousElementSibling;

on("click", "[data-cancel]", (button) => attempt(formOf(button), () => call("POST", button.dataset.cancel)));

on("submit", "[data-reader]", (form, event) => {
  event.preventDefault();
  const panel = form.closest(".run");
  attempt(formOf(form), async () => {
    await draw(panel, `?${new URLSearchParams(valuesOf(form))}`);
    panel.querySelector("[name=reader]").focus();
  });
});

on("change", "[data-word]", (box) => {
  const keep = box.checked;
  saving = saving.then(() =>
    attempt(formOf(box), async () => {
      const changed = await call("PATCH", "/api/dictionary", { [keep ? "add" : "remove"]: [box.dataset.word] }).catch((error) => {
        box.checked = !keep;
        throw error;
      });
      document.getElementById("kept").textContent = `In the dictionary: ${(await changed.json()).length}`;
    }),
  );
});

on("click", "a[href^='?step']", async (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  await saving; // or the last change of a role could be lost
  location.href = link.href;
});

on("change", "[data-goes]", (menu) => {
  const query = new URLSearchParams(location.search);
  query.set(menu.dataset.goes, menu.value);
  if (menu.dataset.goes === "archive") for (const name of ["day", "days", "date_format"]) query.delete(name);
  location.search = query;
});

on("click", "[data-delete]", (button) => {
  if (!confirm(button.dataset.confirm)) return;
  call("DELETE", button.dataset.delete).then(() => location.reload(), (error) => alert(error.message));
});

on("change", "[data-column]", (changed) => {
  const form = changed.form;
  const menus = [...form.querySelectorAll("select")];
  const robbed = menus.find((menu) => menu !== changed && menu.value && menu.value === changed.value);
  if (robbed) robbed.value = "";
  const roles = Object.fromEntries(menus.filter((menu) => menu.value).map((menu) => [menu.value, menu.dataset.column]));
  saving = saving.then(() =>
    attempt(form, async () => {
      await call("PUT", `/api/archives/${form.dataset.archive}/roles`, roles);
      form.querySelector("[role=status]").textContent = robbed ? `Saved. “${robbed.dataset.column}” is no longer used.` : "Saved.";
    }),
  );
});

/** XMLHttpRequest, since fetch cannot tell how much has been sent. */
function upload(form) {
  const [file] = form.file.files;
  const bar = form.querySelector("progress");
  const sent = (resolve, reject) => {
    if (!file) return reject(new Error("Choose a file first."));
    if (file.size > 2 ** 31) return reject(new Error("The limit for an upload is 2 GB."));
    const request = new XMLHttpRequest();
    request.open("POST", `/api/archives?${new URLSearchParams({ name: file.name, ...valuesOf(form) })}`);
    request.upload.onprogress = ({ loaded, total }) => (loaded < total ? (bar.value = loaded / total) : bar.removeAttribute("value"));
    request.onerror = () => reject(new Error(UNREACHABLE));
    request.onload = () => {
      if (request.status !== 201) return reject(new Error(detailOf(request.response)));
      resolve((location.href = `/archives/${JSON.parse(request.response).id}`));
    };
    bar.hidden = false;
    request.send(file);
  };
  attempt(form, () => new Promise(sent).finally(() => (bar.hidden = true)));
}

// Choosing the same file again, once it is mended, must count as a change.
on("click", "#upload [type=file]", (input) => (input.value = ""));
on("change", "#upload [type=file]", (input) => upload(input.form));
on("submit", "#upload", (form, event) => {
  event.preventDefault();
  upload(form);
});
