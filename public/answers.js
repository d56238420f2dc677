// Keeps what is typed in an agent's open question, for when its form is drawn again or the tab reloads.
(() => {
  const keyOf = (/** @type {HTMLFormElement} */ form) => `answer:${form.dataset.question}`;
  const isBox = (/** @type {HTMLInputElement} */ input) =>
    ["checkbox", "radio"].includes(input.type);

  addEventListener("input", ({ target }) => {
    const form = target instanceof HTMLInputElement ? target.form : null;
    if (!form?.dataset.question) return;
    const inputs = [...form.querySelectorAll("input")];
    sessionStorage.setItem(
      keyOf(form),
      JSON.stringify(inputs.map((input) => (isBox(input) ? input.checked : input.value))),
    );
  });
  addEventListener("reset", ({ target }) => {
    if (target instanceof HTMLFormElement) sessionStorage.removeItem(keyOf(target));
  });
  addEventListener("question-shown", () => {
    for (const form of document.forms) {
      /** @type {unknown} */
      const kept = JSON.parse(sessionStorage.getItem(keyOf(form)) ?? "null");
      if (!Array.isArray(kept)) continue;
      form.querySelectorAll("input").forEach((input, index) => {
        if (isBox(input)) input.checked = Boolean(kept[index]);
        else input.value = String(kept[index] ?? "");
      });
    }
  });
})();
