// Drives each page and each action of the dashboard in Chromium, with hostile text in every field.
// It fails on a console error, a request to elsewhere, markup of a stranger's, a page that is wider
// than a phone, and a serious finding of axe. `.ci/run` installs what it needs.
//
//   SKILLFOUNDRY=BINARY CHROMIUM=PROGRAM NODE_PATH=MODULES node check.js
const assert = require("node:assert");
const axe = require("axe-core");
const example = require("./example.js");
const { Machine, launchBrowser } = require("./machine.js");

const { API, DEPLOY } = example;
const HOSTILE = ` "'><img id=x src=x onerror=alert(1)></textarea><script>alert(1)</script> [a](javascript:alert(1)) ![b](http://site.invalid/b)`;
const LOOKS = [
  { colorScheme: "light", width: 1280 },
  { colorScheme: "dark", width: 360 },
];

/** One tab, which collects all that goes wrong in it. */
class Tab {
  static async open(browser, address) {
    const tab = new Tab();
    tab.faults = [];
    tab.origin = new URL(address).origin;
    const context = await browser.newContext();
    await context.addInitScript(axe.source);
    await context.route(
      (url) => url.origin !== tab.origin,
      (route) => {
        tab.faults.push(`a request for ${route.request().url()}`);
        return route.abort();
      },
    );
    const page = await context.newPage();
    page.on("console", (it) => it.type() === "error" && tab.faults.push(it.text()));
    page.on("pageerror", (error) => tab.faults.push(error.message));
    page.on("dialog", (dialog) => tab.faults.push("a script ran") && dialog.dismiss());
    tab.page = page;
    await page.goto(address);
    return tab;
  }

  async follow(name) {
    await this.leaveBy(this.page.getByRole("link", { name }).first());
  }

  async press(name, within = this.page) {
    await this.leaveBy(within.getByRole("button", { name }).first());
  }

  /** By keyboard, which a live part must also survive. */
  async leaveBy(control) {
    await Promise.all([this.page.waitForEvent("load"), control.press("Enter")]);
  }

  async sees(text) {
    await this.page.locator("main").getByText(text).filter({ visible: true }).first().waitFor();
  }

  card(heading) {
    return this.page.locator(".card", { has: this.page.getByRole("heading", { name: heading }) });
  }

  /** Checks the page as it is now, once it shows `text`. */
  async audit(text) {
    const { page } = this;
    await this.sees(text);
    for (const { colorScheme, width } of LOOKS) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      const found = await page.evaluate(async () => {
        const { violations } = await window.axe.run({
          preload: false,
          resultTypes: ["violations"],
        });
        const serious = violations.filter((it) => ["serious", "critical"].includes(it.impact));
        const injected = 'main :is(img, script, a:not([href^="/"]))';
        const overflows = (it) => it.scrollWidth > it.clientWidth + 1;
        const boxes = [document.documentElement, ...document.querySelectorAll(".card")];
        return [
          ...serious.map((it) => `${it.id}: ${it.nodes[0].html} ${it.nodes[0].failureSummary}`),
          ...[...document.querySelectorAll(injected)].map((it) => `injected: ${it.outerHTML}`),
          ...boxes.filter(overflows).map((it) => `too wide: ${it.innerText.slice(0, 40)}`),
        ];
      });
      this.faults.push(...found.map((fault) => `${page.url()}, ${colorScheme}: ${fault}`));
    }
  }
}

const steps = {
  async "empty pages"(tab) {
    assert(!tab.page.url().includes("token"), "the token stays in the address");
    await tab.audit("skillfoundry projects scan");
    for (const name of ["Library", "Review", "Runs", "Health", "Code map"]) {
      await tab.follow(name);
      await tab.audit(/^skillfoundry /);
    }
  },

  async projects(tab, machine) {
    await example.create(machine, HOSTILE);
    await tab.follow("Projects");
    await tab.audit("v1.3.0 → v1.4.0");
    await tab.sees("onerror");
    await tab.press("Fetch all");
    await tab.sees("3 behind");
    await tab.press("Preview update of mobile-app");
    await tab.audit("onerror");
    await tab.press("Apply update");
    await tab.audit("Updated.");
    assert(machine.read(`code/mobile-app/${DEPLOY}`).includes("an hour"));
    await tab.press("Undo update");
    assert(machine.read(`code/mobile-app/${DEPLOY}`).includes("ten minutes"));
  },

  async library(tab, machine) {
    await tab.follow("Library");
    await tab.page.getByLabel("Project", { exact: true }).selectOption({ label: "web-shop" });
    await tab.press("Show");
    await tab.audit("onerror");
    await tab.page.getByRole("searchbox").fill(`deploy${HOSTILE}`);
    await tab.press("Search");
    await tab.follow(/^deploy$/);
    await tab.audit("shop-image");

    const file = `code/web-shop/${DEPLOY}`;
    machine.edit(file, "shop-image", "unseen-image");
    const before = tab.faults.length;
    await tab.press("Restore");
    await tab.audit("has changed since you opened the page");
    // The browser logs the refusal's status.
    assert.match(tab.faults.splice(before, 1)[0], /409/);
    assert(machine.read(file).includes("unseen-image"));
    await tab.follow("Back to library");
    await tab.follow(/^deploy$/);
    await tab.press("Restore");
    assert(machine.read(file).includes("make image"));
    await tab.follow("references/checklist.md");
    await tab.audit("Tell support");
    await tab.press("Disable for me");
    assert(machine.read("code/web-shop/skillfoundry.local.toml").includes("skill:deploy"));
    await tab.press("Enable for me");
    assert(!machine.read("code/web-shop/skillfoundry.local.toml").includes("skill:deploy"));
  },

  async review(tab, machine) {
    const { page } = tab;
    await example.propose(machine, "review-migration", HOSTILE, HOSTILE);
    await tab.follow("Projects");
    await tab.follow("1 conflict");
    await tab.sees("check-command");
    await page.getByLabel("Take upstream").first().check();
    await page.getByLabel("Write my own").last().check();
    await page.getByLabel("Your own text").last().fill(`Watch it.\n${HOSTILE}`);
    await tab.audit("whole test suite");
    // The answers outlast an action on another card.
    await tab.press("Accept", tab.card("guard"));
    assert(machine.read(`${API}/.skillfoundry/files/_hooks/guard/hook.json`).includes("--report"));
    await page.getByText("Checking the sources").waitFor({ state: "detached" });
    await tab.press("Settle deploy");
    const settled = machine.read(`${API}/${DEPLOY}`);
    assert(settled.includes("whole test suite") && settled.includes(`Watch it.\n${HOSTILE}\n`));

    await tab.press("Reject and remove", tab.card("tickets"));
    assert(!machine.read(`${API}/skillfoundry.lock`).includes("tickets"));
    await tab.press("Accept", tab.card("triage-incident"));
    assert(machine.read(`${API}/.claude/skills/triage-incident/SKILL.md`).includes("last hour"));
    await page.getByLabel("Why you reject it").fill(HOSTILE);
    await tab.press("Reject");
    await tab.audit("Nothing waits for you");
  },

  async health(tab) {
    await tab.follow("Health");
    await tab.audit("onerror");
    await tab.follow("Code map");
    await tab.sees("onerror");
    await tab.follow("billing/plans.py");
    await tab.page.getByLabel("Since a branch").fill(HOSTILE);
    await tab.press("Compare");
    await tab.sees("knows no commit");
    await tab.page.getByRole("searchbox").fill("round_cents");
    await tab.press("Look up");
    await tab.audit("Used in");
  },

  async runs(tab, machine) {
    const { page } = tab;
    machine.commit(API);
    await tab.follow("Runs");
    await tab.follow("Prorated billing");
    await tab.sees("No run has built this PRD");
    // From here the page follows the run by itself.
    const run = example.startRun(machine, HOSTILE);
    await tab.sees("build · Bash");
    await page.locator("#log summary").first().press("Enter");
    await tab.audit("Done.");

    await page.getByRole("button", { name: "Drop STORY-005" }).click();
    await page.getByLabel("Why it is no longer wanted").last().fill(HOSTILE);
    await tab.audit("Drop the story");
    await tab.press("Drop the story");
    await tab.sees("STORY-005 is dropped");
    await tab.press("Stop run");
    assert.deepStrictEqual(await run.ended, [1, null]);
    await tab.sees("it was interrupted");
    await page.getByRole("button", { name: "Retry STORY-005" }).click();
    await page.getByLabel("What has changed").fill(HOSTILE);
    await tab.press("Retry the story");

    machine.write("model.sh", "");
    const resumed = machine.start(API, ["forge", "-y", "--jobs", "2"]);
    await tab.sees("5 of 5");
    assert.deepStrictEqual(await resumed.ended, [0, null]);
    await tab.follow("Runs");
    await tab.audit("stopped");
    await tab.leaveBy(page.locator("tr", { hasText: "stopped" }).getByRole("link"));
    await tab.press("Delete run");
    const { runs } = JSON.parse(machine.run(API, ["skillfoundry", "forge", "status", "--json"]));
    assert.strictEqual(runs.map((it) => it.status).join(), "done");
  },
};

(async () => {
  const machine = new Machine();
  const browser = await launchBrowser();
  try {
    const tab = await Tab.open(browser, await machine.serve());
    for (const [name, step] of Object.entries(steps)) {
      const started = Date.now();
      await step(tab, machine).catch(async (error) => {
        console.log(`${tab.page.url()}\n${await tab.page.locator("body").innerText()}`);
        throw error;
      });
      const faults = tab.faults.splice(0);
      const verdict = faults.length > 0 ? `FAILED\n${faults.join("\n")}` : "ok";
      console.log(`${name} (${Math.round((Date.now() - started) / 1000)} s): ${verdict}`);
      if (faults.length > 0) process.exitCode = 1;
    }
  } finally {
    await browser.close();
    await machine.close();
  }
})();
