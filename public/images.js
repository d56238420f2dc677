// Stores an image that is pasted or dropped on the composer, and names it in the text as `[image 3]`.
(() => {
  /** Models scale a larger one down themselves. */
  const LONGEST_SIDE = 2000;
  const SENT_AS_IT_IS = 1_000_000;
  let uploads = 0;
  let pastes = 0;
  /** What goes in each place that was kept. @type {Map<string, string>} */
  const stored = new Map();
  let problem = "";
  /** A change to the text would end the word that an input method is composing. */
  let composed = Promise.resolve();

  /** @returns {HTMLTextAreaElement | null} */
  const composer = () => document.querySelector("textarea[data-draft]:not([data-command])");
  const address = (/** @type {HTMLTextAreaElement} */ box) =>
    `/api/v1/sessions/${box.dataset.draft?.replace("draft:", "")}/images`;

  function show() {
    const box = composer();
    const strip = document.querySelector(".composer .attached");
    const numbers = new Set(
      Array.from(box?.value.matchAll(/\[image (\d+)\]/g) ?? [], ([, n]) => n),
    );
    const note = uploads ? "Storing the image…" : problem;
    const state = [...numbers, note].join();
    if (!(strip instanceof HTMLElement) || (strip.dataset.shown ?? "") === state) return;
    strip.dataset.shown = state;
    const pictures = [...numbers].slice(0, 20).map((number) => {
      const picture = new Image();
      picture.alt = `Image ${number}`;
      picture.onerror = () => picture.remove();
      picture.src = box ? `${address(box)}/${number}` : "";
      return picture;
    });
    strip.replaceChildren(...pictures, ...(note ? [note] : []));
  }

  /** @param {File} file */
  async function fitted(file) {
    const picture = await createImageBitmap(file).catch(() => null);
    if (!picture) return file;
    const scale = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));
    if (scale === 1 && file.size <= SENT_AS_IT_IS) return file;
    const canvas = new OffscreenCanvas(
      Math.ceil(picture.width * scale),
      Math.ceil(picture.height * scale),
    );
    const pen = canvas.getContext("2d");
    if (!pen) return file;
    pen.fillStyle = "white";
    pen.fillRect(0, 0, canvas.width, canvas.height);
    pen.drawImage(picture, 0, 0, canvas.width, canvas.height);
    return canvas.convertToBlob({ type: "image/jpeg", quality: 0.92 });
  }

  /** Gives its mention, or nothing if it was refused. @param {string} url @param {File} file */
  async function store(url, file) {
    const signal = AbortSignal.timeout(120_000);
    const response = await fetch(url, { method: "POST", body: await fitted(file), signal });
    /** @type {unknown} */
    const json = await response.json();
    const { mention, message } = /** @type {{ mention?: string, message?: string }} */ (json);
    problem = message ?? problem;
    return mention;
  }

  /** @param {HTMLTextAreaElement} box @param {string} text @param {number} start @param {number} end @param {SelectionMode} caret */
  function write(box, text, start, end, caret) {
    box.setRangeText(text, start, end, caret);
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }

  /** The person may be on another page when an image has been stored. */
  function fillIn() {
    const box = composer();
    for (const [place, mention] of stored) {
      const start = box?.value.indexOf(place) ?? -1;
      if (box && start >= 0) write(box, mention, start, start + place.length, "preserve");
    }
  }

  /** Its place is kept at once, since the person types on. @param {HTMLTextAreaElement} box @param {File} file */
  async function attach(box, file) {
    const place = `[storing image ${++pastes}]`;
    const caret = box.selectionEnd;
    uploads++;
    write(box, `${/\S$/.test(box.value.slice(0, caret)) ? " " : ""}${place} `, caret, caret, "end");
    const lost = () => void (problem = "The image did not reach the server.");
    const mention = await store(address(box), file).catch(lost);
    await composed;
    stored.set(place, mention ?? "");
    fillIn();
    uploads--;
    show();
  }

  /** @param {Event} event @param {DataTransfer | null} data */
  function take(event, data) {
    const box = composer();
    const files = [...(data?.files ?? [])].filter(({ type }) => type.startsWith("image/"));
    if (!box || event.target !== box || !files.length) return;
    event.preventDefault();
    problem = "";
    for (const file of files) void attach(box, file);
  }

  /** A message must not leave without its image. @param {Event} event */
  function holdBack(event) {
    const sends =
      event instanceof KeyboardEvent
        ? event.key === "Enter" &&
          !event.isComposing &&
          !event.shiftKey &&
          event.target === composer()
        : event.target instanceof Element && event.target.id === "send";
    if (!uploads || !sends) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  addEventListener("paste", (event) => {
    // Cells that are copied from a spreadsheet come as text and as a picture of it.
    const isText = ["text/plain", "text/html"].every((type) =>
      event.clipboardData?.types.includes(type),
    );
    if (!isText) take(event, event.clipboardData);
  });
  addEventListener("drop", (event) => take(event, event.dataTransfer));
  addEventListener("compositionstart", () => {
    composed = new Promise((resolve) =>
      addEventListener("compositionend", () => setTimeout(resolve), { once: true }),
    );
  });
  addEventListener("keydown", holdBack, true);
  addEventListener("click", holdBack, true);
  addEventListener("input", ({ isTrusted }) => {
    if (isTrusted) problem = "";
    show();
  });
  addEventListener("composer-shown", () => {
    fillIn();
    show();
  });
})();
