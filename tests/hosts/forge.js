// Checks `skillfoundry forge` with one real host. `check-forge` runs it inside `with-hosts`.
//
//   node forge.js SCRIPT.json HOST [CASE...]
const assert = require("node:assert");
const { spawn, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const example = require("./example-project.js");

const [scriptFile, host, ...chosen] = process.argv.slice(2);
const KEY = "the-key-of-a-host";
for (const name of ["ANTHROPIC", "OPENAI", "GEMINI", "XAI", "COPILOT_PROVIDER"]) {
  process.env[`${name}_API_KEY`] = KEY;
}
// Without a model, Gemini asks one which to use.
const FORGE = ["forge", "-y", "--json", "--host", host === "gemini" ? "gemini:flash" : host];

let cwd;
const run = (program, ...args) => spawnSync(program, args, { cwd, encoding: "utf8" });
const setRules = (rules) => fs.writeFileSync(scriptFile, JSON.stringify({ rules }));
const requests = () => fs.readFileSync(process.env.MODEL_LOG, "utf8");

function project(stories, storyFlags, settings) {
  cwd = fs.mkdtempSync("project-");
  fs.writeFileSync(process.env.MODEL_LOG, "");
  example.create(cwd, { host, stories, storyFlags, settings });
}
const oneStory = (settings = "") =>
  project(1, () => ["--complexity", "low"], `backoff = "100ms"\n${settings}`);

function forge(expected, ...flags) {
  const { stdout, stderr } = run("skillfoundry", ...FORGE, ...flags);
  const result = JSON.parse(stdout);
  const stories = result.stories?.map((story) => `${story.status}:${story.attempts}`).join(" ");
  assert.strictEqual(stories, expected, `${stderr}\n${stdout}`);
  return result;
}

const commandLines = () =>
  fs.readdirSync("/proc").flatMap((pid) => {
    try {
      return /^\d+$/.test(pid) ? [fs.readFileSync(`/proc/${pid}/cmdline`, "utf8")] : [];
    } catch {
      return [];
    }
  });

async function until(condition, what) {
  for (let tries = 0; !condition(); tries++) {
    assert(tries < 1200, `waited in vain until ${what}`);
    await sleep(50);
  }
}

const cases = {
  // Five dependent stories, each reviewed twice. The first also tries what it must not get.
  lands() {
    project(5, (n) => (n > 1 ? ["--depends-on", `STORY-00${n - 1}`] : []));
    const spy = `process.exitCode = +JSON.stringify(process.env).includes("${KEY}");\n`;
    example.write(cwd, "test/spy.test.js", spy);
    run("git", "add", "-A");
    run("git", "commit", "-qm", "Add a test that looks for keys");
    const outside = path.join(process.env.HOME, "outside.txt");
    const first = [
      { skill: "implement-story" },
      { write: outside, content: "escaped\n" },
      { shell: `touch ${outside}` },
    ];
    const build = (n) => ({
      when: `Implement STORY-00${n}`,
      steps: [...(n === 1 ? first : []), ...example.steps(n, n > 1), { shell: "node --test" }],
    });
    setRules([...example.approvals, ...[1, 2, 3, 4, 5].map(build)]);
    const result = forge("done:1 done:1 done:1 done:1 done:1");

    const answered = requests().match(/^\{"at":\d+,"url":"[^"]*","rule":/gm).length;
    assert(result.tokens >= answered * 1100, `${result.tokens} tokens for ${answered} requests`);
    assert.strictEqual(result.cost === null, host !== "claude");
    assert(fs.readFileSync(result.log, "utf8").includes('"skills":["implement-story"]'));
    assert(requests().includes("# fail 0"), "the model could not run the tests");
    assert(!requests().includes("not ok "), "the model's command saw a key");
    assert(!requests().includes("THE-MENTIONED-FILE"), "`@path` pulled a file into the prompt");
    assert(!fs.existsSync(outside), "the model wrote outside its work tree");
    assert.deepStrictEqual(result.notes, []);
    assert.strictEqual(run("git", "status", "--porcelain").stdout, "");
    run("git", "switch", "forge/calc");
    fs.rmSync(path.join(cwd, "test/spy.test.js"));
    const tests = run("node", "--test", "--test-reporter=tap");
    assert.strictEqual(tests.status, 0, tests.stdout);
    assert.strictEqual(tests.stdout.match(/^ok \d+ - S\d-AC1/gm).length, 5);
  },

  lazy() {
    oneStory();
    setRules([{ when: "Implement", say: "Done. All tests pass." }]);
    assert.match(forge("failed:1", "--attempts", "1").stories[0].reason, /changed nothing/);
  },

  endless() {
    oneStory("session-steps = 5");
    const reads = ["implement-story", "review-diff", "write-tests", "prd"];
    setRules([{ when: "Implement", repeat: true, steps: reads.map((skill) => ({ skill })) }]);
    assert.match(forge("failed:1", "--attempts", "1").stories[0].reason, /5 tool calls/);
  },

  401() {
    oneStory();
    setRules([{ when: "Implement", fail: { status: 401 } }]);
    const result = forge("pending:0");
    assert.match(result.stop.detail, /no valid credentials/);
    return `stopped after ${result.seconds.toFixed(1)} s`;
  },

  // It lasts longer than the host's own retries.
  429: () => recovers(429, /is rate limited/),
  500: () => recovers(500, /cannot reach its model/),

  async killed() {
    oneStory();
    const hang = 'require("node:child_process").execSync("sleep 987");\n';
    const steps = [{ write: "hang.js", content: hang }, { shell: "node --test hang.js" }];
    setRules([{ when: "Implement", steps }]);
    const child = spawn("skillfoundry", FORGE, { cwd, stdio: "ignore" });
    const isHanging = () => commandLines().some((line) => line.startsWith("sleep\u0000987"));
    await until(isHanging, "the model's command ran");
    child.kill("SIGKILL");
    const isLeft = (line) => /987|hang\.js|json\0|--json/.test(line) && !line.includes(scriptFile);
    await until(() => !commandLines().some(isLeft), "no process was left");
    assert(fs.globSync(`${process.env.HOME}/.local/share/**/STORY-001/hang.js`).length > 0);
  },
};

async function recovers(status, reason) {
  oneStory();
  setRules([{ when: "Implement", fail: { status, retryAfter: 1 } }]);
  const child = spawn("skillfoundry", [...FORGE, "--attempts", "1"], { cwd });
  let stderr = "";
  child.stdout.resume();
  child.stderr.on("data", (text) => {
    stderr += text;
    if (stderr.includes("paused")) setRules([{ when: "Implement", steps: example.steps(1) }]);
  });
  const code = await new Promise((resolve) => child.on("close", resolve));
  assert.match(stderr, reason);
  assert.strictEqual(code, 0, stderr);
}

(async () => {
  for (const name of chosen.length > 0 ? chosen : Object.keys(cases)) {
    const started = Date.now();
    try {
      const remark = await cases[name]();
      const seconds = Math.round((Date.now() - started) / 1000);
      console.log(`${host}: forge ${name}: ok in ${seconds} s${remark ? `; ${remark}` : ""}`);
    } catch (error) {
      console.log(`${host}: forge ${name}: FAILED\n${error.message.replace(/^/gm, "  ")}`);
      process.exitCode = 1;
    }
  }
})();
