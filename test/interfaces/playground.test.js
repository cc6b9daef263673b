// Drives the playground in Chromium. playground_test.go starts the servers, and names them in the environment.
const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const { after, before, test } = require("node:test");

const { CHROMIUM, PLAYWRIGHT, LOCAL, GATEWAY, KEY, PHOTO, HOSTILE } = process.env;
const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

let browser;
before(async () => {
  browser = await require(PLAYWRIGHT).chromium.launch({
    executablePath: CHROMIUM,
    args: ["--disable-gpu", "--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"],
  });
});
after(() => browser.close());

// inPage runs a test on a new page, which may throw nothing, break no policy, and call nothing but v1/answer.
function inPage(name, run, { url = LOCAL, ...options } = {}) {
  test(name, async () => {
    const context = await browser.newContext(options);
    context.setDefaultTimeout(120_000);
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => {
      if (![url, `${url}/`, `${url}/v1/answer`].includes(request.url()) && !/^(blob|data):/.test(request.url())) faults.push(request.url());
    });
    // Playwright starts to catch file choosers some time after their first listener, so a later one could miss a key press.
    page.on("filechooser", () => {});
    await page.goto(url);
    await run(page, faults);
    await context.close();
    assert.deepEqual(faults, []);
  });
}

const settled = (page) => page.locator("#reply:not([aria-busy=true]) :is(.answer, .problem)").waitFor();
const texts = (page, selector) => page.locator(selector).allTextContents();
const button = (page, name) => page.getByRole("button", { name, exact: true });
const overflow = (page) => page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);

async function ask(page, question, photo) {
  if (photo) await page.setInputFiles("#file", photo);
  await page.getByLabel("Question").fill(question);
  await button(page, "Ask").click();
  await settled(page);
  return (await texts(page, ".said, #reply .problem"))[0];
}

async function drawn(page, width, height, type) {
  const url = await page.evaluate((a) => {
    const canvas = Object.assign(document.createElement("canvas"), { width: a.width, height: a.height });
    canvas.getContext("2d").fillRect(0, 0, 10, 10);
    return canvas.toDataURL(a.type);
  }, { width, height, type });
  return Buffer.from(url.split(",")[1], "base64");
}

inPage("it shows the evidence, with the right words marked", async (page) => {
  assert.equal(await ask(page, "cited", PHOTO), "fresh crayfish");
  assert.deepEqual(await texts(page, ".support mark"), ["fresh crayfish"]);
  assert.deepEqual(await texts(page, ".passages mark"), ["eats"]);
  assert.deepEqual(await texts(page, ".answer .badge"), ["From the knowledge"]);
  assert.deepEqual(await texts(page, ".steps dd"), ["berries25% confident", "Searched the knowledgeThe guess is unsure."]);
  assert.deepEqual(await texts(page, ".timings tr"), ["Guess100 ms", "Search20 ms", "Walk graph5.0 ms", "Total125 ms"]);
  assert.equal(await page.locator(".answer a").getAttribute("href"), "https://example.org/raccoon");
});

inPage("it compares the modes on a real engine, and declines when told to", async (page) => {
  await page.setInputFiles("#file", PHOTO);
  await page.getByLabel("Question").fill("What does it eat?");
  await button(page, "Compare modes").click();
  await page.locator(".run .badge").nth(2).waitFor();
  assert.deepEqual(await texts(page, ".run .mode"), ["Adaptive", "Always", "Never"]);
  await page.locator(".run", { hasText: "Always" }).click();
  assert.equal(await page.locator(".passages li").count(), 5);
  await page.getByRole("radio", { name: "Never" }).check();
  assert.equal(await page.locator(".passages li").count(), 0);
  assert.deepEqual(await texts(page, ".answer .badge"), ["The model's own guess"]);

  await page.getByText("More options").click();
  await page.getByLabel("Least confidence").fill("1");
  await ask(page, "What does it eat?");
  assert.deepEqual(await texts(page, ".badge"), ["Declined"]);
  await page.getByLabel("Answer only from the knowledge").check();
  assert.match(await ask(page, "What does it eat?"), /groundedOnly with the retrieval mode never/);
});

inPage("with no question it shows the record, once", async (page) => {
  await page.getByText("More options").click();
  await page.getByLabel("Subject").fill("Raccoon");
  assert.match(await ask(page, "", PHOTO), /eats crayfish.*Riverbank House/s);
  assert.equal(await page.locator(".support").count(), 0);
});

inPage("hostile text stays text, and fits a phone", async (page) => {
  assert.equal(await ask(page, "hostile", PHOTO), HOSTILE);
  assert.equal((await texts(page, ".passages .text"))[1], HOSTILE + "W".repeat(500));
  assert.deepEqual(await texts(page, ".triples .edge > *"), [HOSTILE, HOSTILE, HOSTILE]);
  assert.equal(await page.locator("#outcome :is(img, script, style, a)").count(), 0);
  assert.equal(await page.evaluate(() => window.pwned), undefined);
  assert.equal(await overflow(page), 0);
  const { y } = await page.locator(".answer").boundingBox();
  assert.ok(y >= 0 && y < 200, `the answer is ${y} px down the screen`);
}, PHONE);

inPage("the policy would stop markup that slipped in", async (page, faults) => {
  await assert.rejects(page.evaluate((text) => (document.body.innerHTML = text), HOSTILE), /TrustedHTML/);
  const stopped = await page.evaluate(() => new Promise((resolve) => {
    document.addEventListener("securitypolicyviolation", (event) => event.effectiveDirective === "img-src" && resolve(event.disposition));
    document.body.append(Object.assign(new Image(), { src: "healthz" }));
  }));
  assert.equal(stopped, "enforce");
  page.removeAllListeners();
  faults.length = 0;
});

inPage("it shrinks a large photo and turns it upright, and leaves a small one", async (page) => {
  const jpeg = await drawn(page, 4000, 3000, "image/jpeg");
  // An EXIF segment with one tag: orientation 6, a quarter turn.
  const exif = Buffer.from("ffe10022457869660000" + "4d4d002a00000008" + "0001" + "011200030000000100060000" + "00000000", "hex");
  const turned = Buffer.concat([jpeg.subarray(0, 2), exif, jpeg.subarray(2)]);
  assert.equal(await ask(page, "size", { name: "a.jpg", mimeType: "image/jpeg", buffer: turned }), "jpeg 768x1024");
  assert.equal(await ask(page, "size", { name: "b.png", mimeType: "image/png", buffer: await drawn(page, 300, 200, "image/png") }), "png 300x200");
  assert.match(await ask(page, "Why?", { name: "c.pdf", mimeType: "application/pdf", buffer: Buffer.from("%PDF-1.7 and so on") }), /unreadable photo/);
});

inPage("a photo can be dropped, pasted or taken", async (page) => {
  for (const [how, width] of [["drop", 30], ["paste", 40]]) {
    await page.evaluate((a) => {
      const data = new DataTransfer();
      data.items.add(new File([new Uint8Array(a.bytes)], "photo.png", { type: "image/png" }));
      document.body.dispatchEvent(a.how === "drop"
        ? new DragEvent("drop", { dataTransfer: data, bubbles: true })
        : new ClipboardEvent("paste", { clipboardData: data, bubbles: true }));
    }, { how, bytes: [...(await drawn(page, width, 20, "image/png"))] });
    assert.equal(await ask(page, "size"), `png ${width}x20`);
  }
  await button(page, "Take a photo").click();
  await page.locator("#viewfinder").evaluate((video) => video.readyState >= 2 || new Promise((resolve) => (video.onloadeddata = resolve)));
  const camera = await page.evaluateHandle(() => document.getElementById("viewfinder").srcObject);
  await button(page, "Capture").click();
  await button(page, "Take a photo").waitFor();
  assert.match(await ask(page, "size"), /^jpeg 1024x\d+$/);
  assert.equal(await camera.evaluate((stream) => stream.active), false);
});

inPage("a phone opens its own camera", async (page) => {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Take a photo").tap()]);
  assert.equal(await chooser.element().getAttribute("capture"), "environment");
  await chooser.setFiles(PHOTO);
  assert.equal(await ask(page, "cited"), "fresh crayfish");
}, PHONE);

inPage("the keyboard is enough", async (page) => {
  const { keyboard } = page;
  const choosing = page.waitForEvent("filechooser");
  await keyboard.press("Tab");
  await keyboard.press("Enter");
  await (await choosing).setFiles({ name: "a.jpg", mimeType: "image/jpeg", buffer: readFileSync(PHOTO) });
  await keyboard.press("Tab");
  await keyboard.press("Tab");
  await keyboard.type("cited");
  await keyboard.press("Enter");
  await settled(page);
  assert.deepEqual(await texts(page, "#announcement"), ["Default: fresh crayfish"]);
  await keyboard.press("Tab");
  await keyboard.press("ArrowRight");
  await page.locator(".run .badge").nth(1).waitFor();
  for (let i = 0; i < 4; i++) await keyboard.press("Tab");
  await keyboard.press("Space");
  assert.deepEqual(await texts(page, ".run:focus[aria-pressed=true] .mode"), ["Default"]);
});

inPage("through the gateway it asks for a key, and stores none", async (page) => {
  assert.equal(page.url(), `${GATEWAY}/`);
  await page.setInputFiles("#file", PHOTO);
  await page.getByLabel("Question").fill("cited");
  await button(page, "Ask").click();
  const field = page.getByLabel("API key or token");
  await field.fill("wrong");
  await field.press("Enter");
  await page.getByText("That was refused").waitFor();
  await field.fill(` ${KEY} `);
  await field.press("Enter");
  await settled(page);
  assert.deepEqual(await texts(page, ".said"), ["fresh crayfish"]);
  assert.equal(await field.isVisible(), false);
  assert.deepEqual(await page.context().storageState(), { cookies: [], origins: [] });
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
}, { url: GATEWAY });
