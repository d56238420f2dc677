import { readFile } from "node:fs/promises";

import { type Locator, type Page, expect } from "@playwright/test";

import { KEY, type Server } from "./server.ts";

export const button = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole("button", { name, exact: true });

export const output = (card: Locator) => card.getByRole("group", { name: "Output" });
export const lines = (card: Locator) => output(card).locator(".lines > div");
export const expectStatus = (card: Locator, status: string) =>
  expect(card).toHaveAttribute("data-status", status);

/** One tab on the app, with the handles and steps that many tests share. */
export class App {
  readonly page: Page;
  readonly server: Server;
  readonly toolbar: Locator;
  readonly chips: Locator;
  readonly composer: Locator;
  readonly transcript: Locator;
  readonly cards: Locator;
  readonly dialog: Locator;
  readonly sidebar: Locator;
  readonly toast: Locator;
  readonly offline: Locator;
  /** The rows of Settings → Quick Actions. */
  readonly rows: Locator;

  constructor(page: Page, server: Server) {
    this.page = page;
    this.server = server;
    this.toolbar = page.getByRole("toolbar", { name: "Quick actions" });
    this.chips = this.toolbar.locator(".chip");
    this.composer = page.getByRole("textbox", { name: "Message" });
    this.transcript = page.getByRole("region", { name: "Transcript" });
    this.cards = page.getByTestId("run-card");
    this.dialog = page.getByRole("dialog");
    this.sidebar = page.getByRole("navigation", { name: "Projects and sessions" });
    this.toast = page.locator(".toast");
    this.offline = page.getByText("Offline.");
    this.rows = page.getByRole("list", { name: "Actions" }).getByRole("listitem");
  }

  get sessionId(): string {
    return new URL(this.page.url()).pathname.replace("/sessions/", "");
  }

  /** Signs in through the link, and waits for the WASM. */
  async open(path = "/"): Promise<this> {
    await this.page.goto(`${this.server.url}${path}?token=${KEY}`);
    await this.hydrated();
    return this;
  }

  /** Opens the page with its WASM held back, and gives the function that lets it through. */
  async openUnhydrated(path = "/"): Promise<() => Promise<void>> {
    let release = () => {};
    const released = new Promise<void>((resolve) => (release = resolve));
    await this.page.route(/\.wasm/, (route) => released.then(() => route.continue()));
    await this.page.goto(`${this.server.url}${path}?token=${KEY}`, {
      waitUntil: "domcontentloaded",
    });
    return async () => {
      await expect(this.page.locator("body")).not.toHaveAttribute("data-hydrated");
      release();
      await this.hydrated();
    };
  }

  async hydrated(): Promise<void> {
    await expect(this.page.locator("body")).toHaveAttribute("data-hydrated");
  }

  async reload(): Promise<void> {
    await this.page.reload();
    await this.hydrated();
  }

  async newTab(path = "/"): Promise<App> {
    return new App(await this.page.context().newPage(), this.server).open(path);
  }

  /** The page stays open throughout, and reconnects by itself. */
  async restartServer(signal?: NodeJS.Signals): Promise<void> {
    await this.server.stop(signal);
    await expect(this.offline).toBeVisible();
    await this.server.start();
    await expect(this.offline).toBeHidden();
  }

  chip(name: string): Locator {
    return button(this.toolbar, name);
  }

  field(name: string): Locator {
    return this.page.getByRole("textbox", { name, exact: true });
  }

  entries(
    role:
      | "user"
      | "assistant"
      | "notice"
      | "thought"
      | "plan"
      | "toolCall"
      | "permission"
      | "changes"
      | "verdict"
      | "verification",
  ): Locator {
    return this.transcript.locator(`[data-role=${role}]`);
  }

  /** The texts of the user's messages. */
  get prompts(): Locator {
    return this.entries("user").locator("> p");
  }

  /** Clicks a chip, and gives its card once that has this status. */
  async run(name: string, status = "succeeded"): Promise<Locator> {
    const card = this.cards.nth(await this.cards.count());
    await this.chip(name).click();
    await expectStatus(card, status);
    return card;
  }

  async send(text: string): Promise<void> {
    await this.composer.fill(text);
    await this.composer.press("Enter");
  }

  /** Sends a prompt, and gives the agent's reply once its turn is over. */
  async ask(text: string): Promise<Locator> {
    const reply = this.entries("assistant").nth(await this.entries("assistant").count());
    await this.send(text);
    await expect(reply).toBeVisible();
    await this.agentIdle();
    return reply;
  }

  async pasteImage(base64: string, type = "image/png"): Promise<void> {
    await this.composer.focus();
    await this.composer.evaluate(
      (box, [base64, type]) => {
        const clipboardData = new DataTransfer();
        const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
        clipboardData.items.add(new File([bytes], "image", { type }));
        box.dispatchEvent(
          new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }),
        );
      },
      [base64, type],
    );
  }

  async agentIdle(): Promise<void> {
    await expect(button(this.page, "Stop the agent")).toBeHidden();
  }

  async follow(link: string): Promise<void> {
    await this.page.getByRole("link", { name: link, exact: true }).click();
  }

  async newSession(project = "project"): Promise<void> {
    const before = this.page.url();
    await button(this.sidebar, `New session in ${project}`).click();
    await expect(this.page).not.toHaveURL(before);
    await expect(this.composer).toHaveAttribute("data-draft", new RegExp(this.sessionId));
  }

  /** Opens the editor of an action, or of a new one, with its options unfolded. */
  async edit(name?: string): Promise<void> {
    await button(this.page, name ? `Edit ${name}` : "New action").click();
    await this.page.getByText("More options").click();
  }

  async save(): Promise<void> {
    await button(this.page, "Save").click();
    await expect(button(this.page, "New action")).toBeVisible();
  }

  async download(link: Locator): Promise<{ name: string; text: string }> {
    const [file] = await Promise.all([this.page.waitForEvent("download"), link.click()]);
    return { name: file.suggestedFilename(), text: await readFile(await file.path(), "utf8") };
  }

  async clipboard(): Promise<string> {
    await this.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    return this.page.evaluate(() => navigator.clipboard.readText());
  }
}
