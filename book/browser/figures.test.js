// Opens the built book from its folder, with no network, and uses it as a reader would.

import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

const BOOK = new URL("../../target/book/", import.meta.url);
const SCREENSHOTS = fileURLToPath(new URL("../book-screenshots/", BOOK));
const PRIMITIVES = ["reduce", "scan", "sort", "segsort", "kmeans", "galaxy"];
const STEPPED = ["reduce", "scan", "sort"];
const VIEWS = {
  light: { colorScheme: "light", viewport: { width: 1280, height: 900 } },
  dark: { colorScheme: "dark", viewport: { width: 1280, height: 900 } },
  phone: { colorScheme: "light", viewport: { width: 375, height: 700 }, deviceScaleFactor: 2 },
};

function findChromium() {
  const folders = process.env.PATH.split(delimiter);
  const onPath = ["chromium", "google-chrome"].flatMap((name) => folders.map((it) => join(it, name)));
  const found = process.env.WARPLADDER_CHROMIUM ?? onPath.find(existsSync);
  assert.ok(found, "put chromium on the PATH, or name it in WARPLADDER_CHROMIUM");
  return found;
}

const browser = await chromium.launch({ executablePath: findChromium() });
after(() => browser.close());

/** Calls `visit` on each page, and fails on a script error or a file that does not load. */
async function forEachPage(names, view, visit) {
  const context = await browser.newContext({ ...view, offline: true });
  const page = await context.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("requestfailed", (request) => errors.push(request.url()));
  for (const name of names) {
    await page.goto(new URL(`${name}.html`, BOOK).href);
    await visit(page, name);
    assert.deepEqual(errors, [], name);
  }
  await context.close();
}

/** Runs in the page: the least contrast of a label with its cell, and the labels that are cut off. */
function inspect(figure) {
  const luminance = (color) => {
    const scale = color.startsWith("color(") ? 1 : 255;
    const [r, g, b] = color.match(/[\d.]+/g).map((part) => (part / scale) ** 2.2);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const frame = figure.getBoundingClientRect();
  const found = { contrast: Infinity, cutOff: [] };
  for (const text of figure.querySelectorAll("text")) {
    const cell = text.matches("rect + .middle:not(.note)") && text.previousElementSibling;
    const behind = cell ? getComputedStyle(cell).fill : getComputedStyle(document.documentElement).backgroundColor;
    const ratio = luminance(getComputedStyle(text).fill) / luminance(behind);
    found.contrast = Math.min(found.contrast, Math.max(ratio, 1 / ratio));
    const box = text.getBoundingClientRect();
    if (box.left < frame.left || box.right > frame.right) found.cutOff.push(text.textContent);
  }
  return found;
}

for (const [viewName, view] of Object.entries(VIEWS)) {
  test(`every figure is legible: ${viewName}`, () =>
    forEachPage(["machine", ...PRIMITIVES], view, async (page, name) => {
      const figures = await page.locator("figure.trace").all();
      assert.ok(figures.length >= 2, `${name} lacks figures`);
      for (const [index, figure] of figures.entries()) {
        const { contrast, cutOff } = await figure.evaluate(inspect);
        assert.ok(contrast >= 4.5 && contrast <= 21, `figure ${index} of ${name} has a contrast of ${contrast}`);
        assert.deepEqual(cutOff, [], `figure ${index} of ${name}`);
      }
      await figures[0].screenshot({ path: join(SCREENSHOTS, `${name}-${viewName}.png`) });
    }));
}

test("no page is wider than a phone", () => {
  const files = readdirSync(BOOK, { recursive: true });
  const pages = files.filter((file) => file.endsWith(".html") && !/^(404|print|toc)\./.test(file));
  const names = pages.map((file) => file.slice(0, -".html".length));
  return forEachPage(names, VIEWS.phone, async (page, name) => {
    const overflow = await page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth);
    assert.ok(overflow <= 1, `${name} is ${overflow}px too wide`);
  });
});

test("each trace can be stepped through by keyboard", () =>
  forEachPage(STEPPED, VIEWS.light, async (page, name) => {
    const figures = await page.locator("figure.stepper").all();
    assert.ok(figures.length > 0, `${name} has no trace to step through`);
    for (const figure of figures) {
      const steps = await figure.locator(".step").count();
      const shownAfter = async (key) => {
        await page.keyboard.press(key);
        return figure.evaluate((it) => [
          [...it.querySelectorAll(".step")].filter((step) => getComputedStyle(step).visibility === "visible").length,
          [...it.querySelectorAll("li")].flatMap((caption, index) => (caption.checkVisibility() ? [index] : [])),
        ]);
      };

      await figure.getByRole("button", { name: "Back" }).focus();
      await page.keyboard.press("Shift+Tab");
      assert.deepEqual(await shownAfter("Enter"), [1, [0]]);
      assert.match(await figure.locator(".current .lines").innerText(), /\.rs:\d+/);
      assert.deepEqual(await shownAfter("ArrowRight"), [2, [1]]);
      assert.deepEqual(await shownAfter("ArrowLeft"), [1, [0]]);
      assert.deepEqual(await shownAfter("End"), [steps, [steps - 1]]);
      assert.deepEqual(await shownAfter("ArrowRight"), [steps, [steps - 1]]);
      assert.deepEqual(await shownAfter("Escape"), [steps, [...Array(steps).keys()]]);
    }
    assert.ok(page.url().endsWith(`/${name}.html`), "an arrow key turned the page");
  }));

test("without scripts, a trace shows all its steps", () =>
  forEachPage(["reduce"], { ...VIEWS.light, javaScriptEnabled: false }, async (page) => {
    assert.equal(await page.locator("figure.stepper button").count(), 0);
    assert.ok(await page.locator("figure.stepper li").last().isVisible());
  }));
