// Stores an image that is pasted or dropped on the composer, and names it in the text as `[image 3]`.
(() => {
  /** Models scale a larger one down themselves. */
  const LONGEST_SIDE = 2000;
  const SENT_AS_IT_IS = 1_000_000;
  let uploads = 0;
  let problem = "";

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

  /** @param {HTMLTextAreaElement} box @param {File} file */
  async function store(box, file) {
    const url = address(box);
    const signal = AbortSignal.timeout(120_000);
    const response = await fetch(url, { method: "POST", body: await fitted(file), signal });
    /** @type {unknown} */
    const json = await response.json();
    const { mention, message } = /** @type {{ mention?: string, message?: string }} */ (json);
    if (!mention) return void (problem = message ?? "");
    if (composer() !== box || address(box) !== url) return;
    const space = /\S$/.test(box.value.slice(0, box.selectionEnd)) ? " " : "";
    box.setRangeText(`${space}${mention} `, box.selectionEnd, box.selectionEnd, "end");
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }

  /** @param {Event} event @param {DataTransfer | null} data */
  async function take(event, data) {
    const box = composer();
    const files = [...(data?.files ?? [])].filter(({ type }) => type.startsWith("image/"));
    if (!box || event.target !== box || !files.length) return;
    event.preventDefault();
    problem = "";
    uploads++;
    show();
    for (const file of files)
      await store(box, file).catch(() => (problem = "The image did not reach the server."));
    uploads--;
    show();
  }

  /** A message must not leave without its image. @param {Event} event */
  function holdBack(event) {
    const sends =
      event instanceof KeyboardEvent
        ? event.key === "Enter" && !event.shiftKey && event.target === composer()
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
    if (!isText) void take(event, event.clipboardData);
  });
  addEventListener("drop", (event) => void take(event, event.dataTransfer));
  addEventListener("keydown", holdBack, true);
  addEventListener("click", holdBack, true);
  addEventListener("input", ({ isTrusted }) => {
    if (isTrusted) problem = "";
    show();
  });
  addEventListener("composer-shown", show);
})();
