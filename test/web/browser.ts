import { readFileSync } from "node:fs";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { chromiumPath } from "../support/chromium.ts";

/** Another name for 127.0.0.1, which the browser does not take for a secure origin. */
export const PLAIN_HOST = "dashboard.test";

/** Starts one browser for the file. A test fails if its page throws, breaks the CSP or asks another host. */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    const args = [`--host-resolver-rules=MAP ${PLAIN_HOST} 127.0.0.1`];
    browser = await chromium.launch({ executablePath: await chromiumPath(), args });
  });
  afterAll(() => browser.close());

  return async function open(url: string, options: BrowserContextOptions = {}): Promise<Page> {
    const context = await browser.newContext({ timezoneId: "UTC", ...options });
    context.setDefaultTimeout(60_000);
    const page = await context.newPage();
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => message.text().includes("Content Security") && faults.push(message.text()));
    page.on("request", (sent) => new URL(sent.url()).origin !== new URL(url).origin && faults.push(sent.url()));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

/** An assertion on the element's visible text, retried until the page has caught up. */
export function expectText(locator: Locator) {
  return expect.poll(() => locator.innerText(), { timeout: 60_000 });
}

export function button(within: Page | Locator, name: string | RegExp): Locator {
  return within.getByRole("button", { name });
}

export function link(within: Page | Locator, name: string | RegExp): Locator {
  return within.getByRole("link", { name });
}

export function card(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

export async function settled(page: Page): Promise<void> {
  await page.locator("h1").waitFor();
  await page.locator('[aria-busy="true"]').first().waitFor({ state: "detached" });
}

/** What the user would get by pasting. */
export async function pasted(page: Page): Promise<string> {
  await page.evaluate(() => document.body.appendChild(document.createElement("textarea")).focus());
  await page.keyboard.press("ControlOrMeta+V");
  return page.locator("textarea").last().inputValue();
}

export async function downloaded(page: Page, format: string): Promise<string> {
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, `Download ${format}`).click()]);
  return readFileSync(await download.path(), "utf8");
}
