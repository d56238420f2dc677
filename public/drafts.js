// Keeps what is typed in the composer, on every key, before hydration and after.
//
// A tab's own draft is in sessionStorage, where no other tab can reach it. A copy is in localStorage, under
// a name of its own, for a tab that has no draft of that session yet: so closing a tab loses nothing.
(() => {
  /** @returns {HTMLTextAreaElement | null} */
  const composer = () => document.querySelector("textarea[data-draft]");
  const newCopy = (/** @type {string} */ name) => `${name}:${Math.random().toString(36).slice(2)}`;
  /** The copy that each draft began as. @type {Map<string, { copy: string, text: string }>} */
  const taken = new Map();
  /** The copy that this page writes of each. @type {Map<string, string>} */
  const own = new Map();

  function restore() {
    const box = composer();
    const name = box?.dataset.draft;
    if (!box || !name || box.value) return;
    const text = sessionStorage.getItem(name);
    const fits = (/** @type {string} */ key) =>
      key.startsWith(name) && (text === null || localStorage.getItem(key) === text);
    const copy = Object.keys(localStorage).find(fits);
    box.value = text ?? (copy && localStorage.getItem(copy)) ?? "";
    if (copy) taken.set(name, { copy, text: box.value });
    else if (box.value) save(name, box.value);
  }

  /** @param {string} name @param {string} text */
  function save(name, text) {
    sessionStorage.setItem(name, text);
    const source = taken.get(name);
    if (source && localStorage.getItem(source.copy) === source.text)
      localStorage.removeItem(source.copy);
    taken.delete(name);
    const copy = own.get(name) ?? newCopy(name);
    own.set(name, copy);
    if (text) localStorage.setItem(copy, text);
    else localStorage.removeItem(copy);
  }

  addEventListener("input", ({ target }) => {
    // While it holds a shell command, the message stays as it was stored.
    if (
      target instanceof HTMLTextAreaElement &&
      target.dataset.draft &&
      !("command" in target.dataset)
    )
      save(target.dataset.draft, target.value);
  });
  addEventListener("storage", ({ key, oldValue, newValue }) => {
    const name = key?.slice(0, key.lastIndexOf(":"));
    if (!name?.startsWith("draft:") || !oldValue) return;
    const text = sessionStorage.getItem(name);
    const box = composer();
    // Another tab took up this one's copy, and has made something else of it.
    if (newValue === null && text === oldValue) save(name, text);
    // This tab only shows another's draft, so it follows: what was sent there is not offered here.
    if (text === null && box?.dataset.draft === name && box.value === oldValue) {
      box.value = "";
      restore();
    }
  });
  document.addEventListener("readystatechange", restore, { once: true });
  addEventListener("composer-shown", restore);
})();
