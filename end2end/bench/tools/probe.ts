// The clock inside a page. Timing there keeps Playwright's round trips out of the figures.

interface Probe {
  /** Gives the time of the first change to the DOM after which the test holds. */
  until(test: () => unknown): Promise<number>;
  /** When something that matches the selector first was in the DOM. Ask for those given to `installProbe`. */
  arrived: Record<string, Promise<number>>;
  lastCard(): HTMLElement | undefined;
  click(selector: string): void;
}

declare global {
  var probe: Probe;
}

/** Runs in the page, before its own scripts. */
export function installProbe(selectors: string[]): void {
  const until = (test: () => unknown) =>
    new Promise<number>((done, failed) => {
      const timer = setTimeout(
        () => failed(new Error(`Waited in vain for ${test.toString()}`)),
        60_000,
      );
      const check = () => {
        if (!test()) return;
        done(performance.now());
        observer.disconnect();
        clearTimeout(timer);
      };
      const observer = new MutationObserver(check);
      observer.observe(document, {
        subtree: true,
        childList: true,
        attributes: true,
        characterData: true,
      });
      check();
    });
  globalThis.probe = {
    until,
    arrived: Object.fromEntries(
      selectors.map((one) => [one, until(() => document.querySelector(one))]),
    ),
    lastCard: () => [...document.querySelectorAll<HTMLElement>("[data-testid=run-card]")].at(-1),
    click(selector) {
      const element = document.querySelector<HTMLElement>(selector);
      if (!element) throw new Error(`Nothing matches ${selector}`);
      element.click();
    },
  };
}
