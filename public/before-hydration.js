// Runs before anything is painted, so that nothing a person does is lost while the WASM loads.
(() => {
  const isHydrated = () => document.body.hasAttribute("data-hydrated");
  /** @returns {HTMLTextAreaElement | null} */
  const composer = () => document.querySelector("textarea[data-draft]");

  /** @type {HTMLButtonElement[]} */
  const held = [];
  addEventListener(
    "click",
    (event) => {
      const button = event.target instanceof Element ? event.target.closest("button") : null;
      if (!button || isHydrated()) return;
      event.preventDefault();
      event.stopPropagation();
      if (button.classList.contains("pressed")) return;
      button.classList.add("pressed");
      const release = () => setTimeout(() => button.classList.remove("pressed"), 500);
      // A plain chip needs nothing of the page, so it acts at once.
      if (button.type === "submit" && button.form?.method === "post") {
        const body = new URLSearchParams(
          [...new FormData(button.form, button)].map(([key, value]) => [key, String(value)]),
        );
        void fetch(button.form.action, { method: "POST", body, keepalive: true })
          // A refused click did nothing. Made again on the live page, it shows why.
          .then(({ ok }) => ok || held.push(button))
          .finally(release);
      } else {
        held.push(button);
        composer()?.toggleAttribute("data-used-early", true);
      }
    },
    true,
  );
  addEventListener(
    "keydown",
    (event) => {
      if (
        isHydrated() ||
        event.target !== composer() ||
        event.key !== "Enter" ||
        event.shiftKey ||
        event.isComposing
      )
        return;
      event.preventDefault();
      // After a slash, Enter picks from a list that is not there yet.
      if (!composer()?.value.startsWith("/")) document.getElementById("send")?.click();
    },
    true,
  );
  // The live page makes a shell command of what follows a first `!`, and of nothing else.
  addEventListener("beforeinput", ({ target, inputType, data }) => {
    const box = composer();
    if (isHydrated() || !box || target !== box) return;
    box.toggleAttribute("data-used-early", true);
    if (!box.value)
      box.toggleAttribute("data-began-with-bang", inputType === "insertText" && data === "!");
  });
  addEventListener("hydrated", () =>
    setTimeout(() => {
      for (const button of held) {
        button.classList.remove("pressed");
        button.click();
      }
    }),
  );

  // Last, because it throws where storage is blocked.
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
})();
