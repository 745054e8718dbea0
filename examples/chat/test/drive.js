// Drives the page in Chromium through one story: a prompt, an approval, a usage limit with an agent running,
// a reload, and the retry. The server may run the real CLI or the demo.
//
//   node test/drive.js LOGIN_URL [FOLDER_FOR_PICTURES]
import assert from "node:assert/strict";
import process from "node:process";
import { chromium } from "playwright-core";

const [url, pictures] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
const page = await browser.newPage({ viewport: { width: 1100, height: 860 } });
const problems = [];
page.on("pageerror", (error) => problems.push(error.message));
page.setDefaultTimeout(60_000);

const log = page.getByRole("log");
const list = page.getByRole("navigation");
const button = (name) => page.getByRole("button", { name, exact: true });
const roles = () => log.locator("article").evaluateAll((all) => all.map((one) => one.className));

async function send(text) {
  await page.getByLabel("Message").fill(text);
  await button("Send").click();
}

/** Looks at the page in light and dark, and at a phone's width, where nothing may stick out. */
async function look(name) {
  for (const [colorScheme, width, height] of [["dark", 1100, 860], ["dark", 375, 740], ["light", 375, 740], ["light", 1100, 860]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height });
    const sticksOut = await page.locator("html, .scroller").evaluateAll((all) => all.some((one) => one.scrollWidth > one.clientWidth));
    assert.ok(!sticksOut, `${name} is wider than ${width} px`);
    if (pictures) {
      await page.screenshot({ path: `${pictures}/${name}-${colorScheme}-${width}.png` });
    }
  }
}

try {
  await page.goto(url);
  const markup = 'Is <img src=x onerror="throw Error(`ran`)"> **safe**?';
  await send(pictures ? "Why does the greeting test fail?" : markup);
  await list.getByText("Needs your answer").waitFor();
  await button("New thread").click();

  await send("Fix the typo in the greeting.");
  await page.getByLabel("Approval").locator(".added").getByText("Hello").waitFor();
  await look("approval");
  await page.reload();
  await button("Allow").click();
  await log.getByText("The greeting is spelt right now.").waitFor();
  await log.locator(".call .diff").getByText("@@ line").waitFor();

  await send("Have a helper go through the notes.");
  await log.getByText("Retries in").waitFor();
  await log.getByText("Late output").waitFor();
  await log.locator(".call em.completed").waitFor();
  await page.reload();
  await log.getByText("Retries in").waitFor();
  await list.getByText("Retries in").waitFor();
  assert.deepEqual(await roles(), ["user", "assistant", "user", "assistant"], "late output has made a turn");
  assert.equal(await log.locator("article > .text").getByText("three lines").count(), 0, "late output is shown as an answer");
  await log.getByText("Late output").click();
  await log.locator(".drain").getByText("three lines").waitFor();
  assert.equal(await log.locator("em.running").count(), 0, "a call in drain still runs");
  await look("limit");

  await button("Retry now").click();
  await log.getByText("The helper has finished").waitFor();
  await list.getByText("Done").waitFor();
  assert.deepEqual(await roles(), ["user", "assistant", "user", "assistant", "assistant"]);
  assert.equal(await button("Retry now").count(), 0);
  await look("retried");

  await list.getByText("Needs your answer").click();
  await button("Deny").waitFor();
  if (!pictures) {
    assert.equal(await log.locator(".user").innerText(), markup);
  }
  assert.equal(await page.locator("img").count(), 0);
  assert.deepEqual(problems, []);
} catch (error) {
  process.stderr.write(`The page shows:\n${await page.locator("body").innerText()}\n`);
  throw error;
} finally {
  await browser.close();
}
