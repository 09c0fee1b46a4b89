// Saves a picture of a run in the invented projects.
//
//   SKILLFOUNDRY=BINARY CHROMIUM=PROGRAM NODE_PATH=MODULES node screenshot.js FILE
const example = require("./example.js");
const { Machine, launchBrowser } = require("./machine.js");

(async () => {
  const machine = new Machine();
  const browser = await launchBrowser();
  try {
    await example.create(machine);
    example.startRun(machine);
    const page = await browser.newPage({ viewport: { width: 1200, height: 800 } });
    await page.goto(await machine.serve());
    await page.getByRole("link", { name: "Runs" }).click();
    await page.getByRole("link", { name: "Prorated billing" }).first().click();
    await page.getByText("build · Bash").waitFor();
    await page.screenshot({ path: process.argv[2] });
  } finally {
    await browser.close();
    await machine.close();
  }
})();
