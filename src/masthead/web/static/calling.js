// Speaking to the desk. Users' text reaches a page only as textContent, or in HTML that the server escaped.
export const UNREACHABLE = "The desk does not answer. Is it still running?";

export async function call(method, address, value) {
  // Text that was cut to length can end in half an emoji.
  const body = JSON.stringify(value, (_, item) => (typeof item === "string" ? (item.toWellFormed?.() ?? item) : item));
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(address, { method, body, headers }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (!response.ok) throw new Error(detailOf(await response.text()));
  return response;
}

export function detailOf(body) {
  try {
    return JSON.parse(body).detail;
  } catch {
    return "Masthead failed. The server's log says where.";
  }
}

/** Do the work, and show in the form whatever goes wrong. */
export async function attempt(form, work) {
  const trouble = form.querySelector(".trouble");
  try {
    await work();
    trouble.hidden = true;
  } catch (error) {
    trouble.textContent = error.message;
    trouble.hidden = false;
  }
}

/** A form's named fields, without the empty ones. */
export function valuesOf(form) {
  const filled = [...form.elements].filter((field) => field.name && !field.disabled && field.value !== "" && field.type !== "file");
  const read = (field) => ({ checkbox: field.checked, number: field.valueAsNumber })[field.type] ?? field.value;
  return Object.fromEntries(filled.map((field) => [field.name, read(field)]));
}
