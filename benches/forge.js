// The figures of `docs/forge.md`: `skillfoundry forge` beside ralphy, and `--jobs 4` beside
// `--jobs 1`. Both tools drive the real Claude Code, which talks to the same scripted model.
//
//   echo '{}' > script.json
//   HOSTS=FOLDER MORE_PATH=FOLDER tests/hosts/with-hosts script.json node benches/forge.js script.json [peer|jobs]
//
// MORE_PATH holds `skillfoundry` and ralphy's own binary, without npm's launcher. A tool's own time
// is the run's, less the time in which the host or the project's test command ran. Shims around those
// two record it.
const assert = require("node:assert");
const { execFileSync, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const example = require("../tests/hosts/example-project.js");

const [scriptFile, only] = process.argv.slice(2);
const ROUNDS = Number(process.env.ROUNDS ?? 5);
const STORIES = 5;
const SLOW_REPLY_MS = 5000;

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "forge-bench-"));
const timesFile = path.join(scratch, "times");
for (const program of ["claude", "node"]) {
  const real = execFileSync("sh", ["-c", `command -v ${program}`], { encoding: "utf8" }).trim();
  const shim = `#!/bin/bash
[[ -z $TIMED ]] || exec ${real} "$@"
start=$EPOCHREALTIME
TIMED=1 ${real} "$@"
status=$?
echo "$start $EPOCHREALTIME" >>${timesFile}
exit $status
`;
  example.write(scratch, `bin/${program}`, shim);
  fs.chmodSync(path.join(scratch, "bin", program), 0o755);
}
// Claude Code refuses ralphy's flag that skips permissions to root, unless this is set.
const env = { ...process.env, PATH: `${scratch}/bin:${process.env.PATH}`, IS_SANDBOX: "1" };
const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function project(stories, delay) {
  // ralphy merges only what the model commits. Under `forge` the host refuses that command.
  const steps = (n) => [...example.steps(n), { shell: `git add src test && git commit -qm S${n}` }];
  const rule = (n) => ({ match: `Implement STORY-00${n}`, steps: steps(n), delay });
  fs.writeFileSync(scriptFile, JSON.stringify({ rules: numbers(stories).map(rule) }));
  const cwd = fs.mkdtempSync(path.join(scratch, "project-"));
  example.create(cwd, { host: "claude", stories, storyFlags: () => ["--complexity", "low"] });
  return cwd;
}

/** In milliseconds: the whole run, and the part in which no shimmed program ran. */
function time(cwd, program, ...args) {
  fs.writeFileSync(timesFile, "");
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, env, encoding: "utf8" });
  const whole = performance.now() - start;
  assert.strictEqual(status, 0, stdout + stderr);
  const lines = fs.readFileSync(timesFile, "utf8").trim().split("\n");
  const spans = lines.map((line) => line.split(" ").map(Number)).sort((a, b) => a[0] - b[0]);
  let covered = 0;
  let until = 0;
  for (const [from, to] of spans) {
    covered += Math.max(0, to - Math.max(from, until));
    until = Math.max(until, to);
  }
  return { whole, own: whole - covered * 1000 };
}

/** Fails unless a branch has the code of every story. */
function requireBuilt(cwd, branch, stories) {
  const files = execFileSync("git", ["ls-tree", "-r", branch], { cwd, encoding: "utf8" });
  assert.strictEqual(files.match(/\tsrc\/times/g)?.length, stories);
}

function forge({ stories, delay, jobs }) {
  const cwd = project(stories, delay);
  const times = time(cwd, "skillfoundry", "forge", "-y", "--jobs", String(jobs));
  requireBuilt(cwd, "forge/calc", stories);
  return times;
}

function ralphy(...flags) {
  const cwd = project(STORIES);
  const tasks = numbers(STORIES).map((n) => `- [ ] Implement STORY-00${n}\n`);
  example.write(cwd, "PRD.md", tasks.join(""));
  execFileSync("sh", ["-c", "git add -A && git commit -qm Tasks"], { cwd });
  const times = time(cwd, "ralphy", "--claude", "--prd", "PRD.md", ...flags);
  requireBuilt(cwd, "main", STORIES);
  return times;
}

if (only !== "jobs") {
  const sides = {
    "skillfoundry forge": () => forge({ stories: STORIES, jobs: 1 }),
    "ralphy, in the checkout": () => ralphy(),
    "ralphy, a work tree for each task": () => ralphy("--parallel", "--max-parallel", "1"),
  };
  const rounds = numbers(ROUNDS).map(() => Object.values(sides).map((run) => run()));
  console.log("| For each story | Own time | Whole time |\n|---|--:|--:|");
  for (const [side, name] of Object.keys(sides).entries()) {
    const each = (key) => (median(rounds.map((round) => round[side][key])) / STORIES).toFixed(0);
    console.log(`| ${name} | ${each("own")} ms | ${each("whole")} ms |`);
  }
}
if (only !== "peer") {
  const [one, four] = [1, 4].map((jobs) => forge({ stories: 4, delay: SLOW_REPLY_MS, jobs }).whole);
  const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;
  console.log(
    `\nFour stories: ${seconds(one)} at --jobs 1, ${seconds(four)} at --jobs 4: ${(four / one).toFixed(2)}`,
  );
}
fs.rmSync(scratch, { recursive: true });
