import { beforeAll, expect, test } from "vitest";
import { fleet } from "../api/fleet.ts";
import { serveItems } from "../api/published.ts";
import { button, downloaded, expectText, link, settled, useBrowser } from "./browser.ts";

const open = useBrowser();
let url: string;

beforeAll(async () => {
  ({ url } = await serveItems(fleet(300)));
});

const count = (page) => page.locator(".about [role=status]");
const firstRow = (page) => page.locator("tbody .row-link").first();

test("search, filters and sorting live in the address", async () => {
  const page = await open(`${url}/#/workloads`);
  await expectText(count(page)).toBe("300 containers");
  await page.getByLabel("Filter by namespace").selectOption({ label: "space-1" });
  await page.getByRole("radio", { name: "At risk" }).check();
  await expectText(count(page)).toBe("2 containers");
  await button(page, "Workload").click();
  await expectText(firstRow(page)).toContain("service-30");
  await button(page, "Workload").click();
  await expectText(firstRow(page)).toContain("service-40");
  await page.getByLabel("Search").fill("SERVICE-3");
  await expectText(count(page)).toBe("1 container");
  expect(new URL(page.url()).hash).toBe("#/workloads?namespace=space-1&atRisk=true&sort=name&order=desc&q=SERVICE-3");

  await page.reload();
  await expectText(firstRow(page)).toContain("service-30");
  expect(await page.getByLabel("Search").inputValue()).toBe("SERVICE-3");
  await page.goBack();
  await expectText(count(page)).toBe("2 containers");
  expect(await page.getByLabel("Search").inputValue()).toBe("");
});

test("pages hold each row once, and going back returns to the same place", async () => {
  const page = await open(`${url}/#/workloads?status=resize`);
  const names: string[] = [];
  for (const range of ["1–50", "51–100", "101–150"]) {
    if (names.length > 0) await button(page, "Next").click();
    await expectText(page.getByRole("navigation", { name: "Pages" })).toContain(`${range} of 150`);
    await settled(page);
    names.push(...(await page.locator("tbody .row-link").allInnerTexts()));
  }
  expect(new Set(names).size).toBe(150);
  await button(page, "Previous").click();
  await expectText(firstRow(page)).toBe(names[50]);

  const lastRow = page.locator("tbody .row-link").last();
  await lastRow.click();
  await button(page, "Snooze").waitFor();
  expect(await page.evaluate(() => scrollY)).toBe(0);
  await page.goBack();
  await expectText(firstRow(page)).toBe(names[50]);
  expect((await lastRow.boundingBox()).y).toBeLessThan(page.viewportSize().height);
});

test("the CSV has every row that matches, not only the page's", async () => {
  const page = await open(`${url}/#/workloads?status=keep`);
  expect((await downloaded(page, "CSV")).trim().split("\n")).toHaveLength(151);
});

test("an empty result offers the way back", async () => {
  const page = await open(`${url}/#/workloads?q=nothing`);
  await page.getByText("No container matches").waitFor();
  await link(page, "Clear the filters").click();
  await expectText(count(page)).toBe("300 containers");
});

test("a failed request can be tried again, and leaves no rows of another filter on show", async () => {
  const page = await open(`${url}/#/workloads`);
  await firstRow(page).waitFor();
  await page.route(/recommendations/, (route) => route.fulfill({ status: 502, body: "<h1>Bad gateway</h1>" }));
  await page.getByRole("radio", { name: "Keep" }).check();
  await expectText(page.getByRole("alert")).toContain("status 502");
  expect(await page.locator("tbody tr").count()).toBe(0);
  await page.unrouteAll();
  await button(page, "Try again").click();
  await expectText(count(page)).toBe("150 containers");
});
