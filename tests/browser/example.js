// Invented projects that fill every page. `mark` is added to each text that a stranger could write.
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const readline = require("node:readline");

const PACK = "../team";
const API = "code/billing-api";
const DEPLOY = ".claude/skills/deploy/SKILL.md";

const skill = (name, description, body) =>
  `---\nname: ${name}\ndescription: ${JSON.stringify(description)}\n---\n\n${body}\n`;
const hook = (command) =>
  JSON.stringify(
    { hooks: { PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command }] }] } },
    null,
    2,
  );
const server = (version) =>
  JSON.stringify({ mcpServers: { tickets: { command: "tickets-mcp", args: [version] } } });

function writePack(machine, mark) {
  const skills = {
    deploy: [
      "Use when a service is to be released to staging or production.",
      `# Deploy\n\nRun the unit tests before you tag a release.\n\n## Steps\n\n1. Build the image with \`make image\`.\n2. Read [the checklist](references/checklist.md).\n\n## Afterwards\n\nWatch the error rate for ten minutes.\n\n${mark}`,
    ],
    "review-migration": [
      "Use when a change adds or alters a database migration.",
      "# Review a migration\n\nCheck that it can be rolled back.\n\n## Locks\n\nNever lock a large table.",
    ],
    "write-changelog": [
      "Use when a change needs an entry in the changelog.",
      "# Changelog\n\nSay what a user will notice.\n\nSee [the style guide](style.md).",
    ],
    "triage-incident": [
      "Use when an alert fires, or a customer reports an outage.",
      "# Triage\n\nFind out who is affected first.",
    ],
  };
  for (const [name, [description, body]] of Object.entries(skills)) {
    machine.write(`${PACK}/skills/${name}/SKILL.md`, skill(name, description + mark, body));
  }
  machine.write(`${PACK}/skills/deploy/references/checklist.md`, `- Tell support.\n\n${mark}\n`);
  const agent = skill("schema-reviewer", `Reviews schema changes.${mark}`, "Read the schema.");
  machine.write(
    `${PACK}/agents/schema-reviewer.md`,
    agent.replace("\n---", "\ntools: [read]\n---"),
  );
  machine.write(`${PACK}/rules/sql-style.md`, `---\npaths: ["**/*.sql"]\n---\nName each index.\n`);
  machine.write(`${PACK}/hooks/guard.json`, hook("check-command --strict"));
  machine.write(`${PACK}/.mcp.json`, server("v1"));
  machine.commit(PACK);
  machine.run(PACK, ["git", "tag", "v1.3.0"]);
}

function releasePack(machine, mark) {
  const deploy = `${PACK}/skills/deploy/SKILL.md`;
  machine.edit(deploy, "the unit tests", `the whole test suite${mark}`);
  machine.edit(deploy, "ten minutes", "an hour");
  machine.edit(`${PACK}/skills/review-migration/SKILL.md`, "large table", `busy table${mark}`);
  machine.write(`${PACK}/hooks/guard.json`, hook(`check-command --strict --report${mark}`));
  machine.write(`${PACK}/.mcp.json`, server("v2"));
  machine.commit(PACK);
  machine.run(PACK, ["git", "tag", "v1.4.0"]);
}

function addProject(machine, folder, hosts, branch, more = []) {
  machine.write(`${folder}/README.md`, "An example.\n");
  machine.run(folder, ["skillfoundry", "init", "--bare", "-p", hosts]);
  const source = `file://${machine.path(PACK)}`;
  machine.run(folder, ["skillfoundry", "add", "-y", source, "--version", "^1", ...more]);
  machine.commit(folder, branch);
}

/** Story N adds the function `timesN`, which the stand-in host knows how to write. */
function addPrd(machine, mark) {
  const stories = [
    ["Store each plan's price", []],
    ["Count seats by day", []],
    ["Prorate a change of plan", [1, 2]],
    ["Show credit on the invoice", [3]],
    ["Email the next charge", [3]],
  ];
  const clauses = (line) => stories.map(([title], index) => line(index + 1, title)).join("\n");
  machine.write(
    `${API}/genesis/2027-01-02-proration.md`,
    `---\ntitle: ${JSON.stringify(`Prorated billing${mark}`)}\napproved: 2027-01-02\n---\n\n## Problem\n\nA change of plan is billed by hand.\n\n## Requirements\n\n${clauses((n, title) => `- FR-${n}: ${title}.`)}\n\n## Acceptance criteria\n\n${clauses((n) => `- AC-${n} (FR-${n}): 2 gives ${2 * n}.`)}\n\n## Out of scope\n\n- Refunds.\n`,
  );
  for (const [index, [title, needs]] of stories.entries()) {
    const n = index + 1;
    const flags = ["--ac", `AC-${n}`, "--file", `src/times${n}.sh`, "--verify", "sh tests/run.sh"];
    flags.push("--complexity", "low", ...needs.flatMap((it) => ["--depends-on", `STORY-00${it}`]));
    machine.run(API, ["skillfoundry", "story", "new", "proration", title + mark, ...flags]);
  }
  machine.write(`${API}/src/add.sh`, "add() { echo $(($1 + $2)); }\n");
  machine.write(`${API}/tests/add_test.sh`, 'check adds "$(add 1 2)" 3\n');
  machine.write(
    `${API}/tests/run.sh`,
    `check() { [ "$2" = "$3" ] && f= || f='<failure/>'; echo "<testcase name='$1'>$f</testcase>"; }
{ echo '<testsuite>'; for file in src/*.sh tests/*_test.sh; do . "./$file"; done; echo '</testsuite>'; } >results.xml
! grep -q failure results.xml\n`,
  );
  machine.write(`${API}/.gitignore`, "results.xml\n");
  const gate = "\n[gate]\ntest = 'sh tests/run.sh'\nresults = 'results.xml'\n";
  machine.write(`${API}/skillfoundry.toml`, machine.read(`${API}/skillfoundry.toml`) + gate);
}

function addCode(machine, mark) {
  const files = {
    "billing/money.py": `def round_cents(amount, mode=${JSON.stringify(mark || "even")}):\n    return round(amount, 2)\n`,
    "billing/plans.py":
      "from billing.money import round_cents\n\ndef price(plan, seats):\n    return round_cents(plan * seats)\n",
    "api/invoices.py":
      "from billing.plans import price\n\ndef invoice(account):\n    return price(account, 1)\n",
    "tests/test_plans.py":
      "from billing.plans import price\n\ndef test_price():\n    assert price(2, 2) == 4\n",
  };
  for (const [file, text] of Object.entries(files)) machine.write(`${API}/${file}`, text);
}

async function propose(machine, name, text, reason) {
  const content = `${machine.read(`${API}/.claude/skills/${name}/SKILL.md`)}\n${text}\n`;
  const call = (id, method, params) =>
    `${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`;
  const clientInfo = { name: "example", version: "0" };
  const mcp = machine.start(API, ["mcp"], "pipe");
  const tool = (id, name, args) =>
    mcp.stdin.write(call(id, "tools/call", { name, arguments: args }));
  mcp.stdin.write(
    call(1, "initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo }),
  );
  mcp.stdin.write(call(undefined, "notifications/initialized"));
  tool(2, "get_skill", { name });
  for await (const line of readline.createInterface(mcp.stdout)) {
    const { id, result } = JSON.parse(line);
    if (id > 1 && result?.isError !== false) throw new Error(line);
    const revision = line.match(/revision\W+([0-9a-f]{12})/)?.[1];
    if (id === 2) tool(3, "save_skill", { name, content, reason, revision });
    if (id === 3) mcp.stdin.end();
  }
}

/** Ten weeks in which the gate's pass rate falls. */
function addActivity(machine, mark) {
  const id = createHash("sha256").update(machine.path(API)).digest("hex").slice(0, 32);
  const folder = machine.path(`.local/share/skillfoundry/projects/${id}`);
  fs.mkdirSync(`${folder}/forge/spend`, { recursive: true });
  const records = [];
  const date = (day) => new Date(Date.now() - (70 - day) * 86_400_000 + records.length);
  const record = (day, event) => records.push(JSON.stringify({ time: date(day), tree: 1, event }));
  const causes = ["T3 test: failed", `T1 stub${mark}`, "T3 test: failed", "T2 lint: failed"];
  for (let day = 0; day < 70; day++) {
    const story = `STORY-${100 + day}`;
    const name = ["deploy", "review-migration", "deploy", "write-changelog", "deploy"][day % 5];
    record(day, { claim: { story } });
    record(day, { load: { skill: name } });
    const tokens = 40_000 + day * 300;
    record(day, { session: { host: "claude", story, skills: [name], tokens } });
    const known = { known_tokens: tokens, known_cost: 0.4 + day / 90 };
    const spend = { ...known, has_unknown_tokens: false, has_unknown_cost: false };
    const ledger = `${folder}/forge/spend/${date(day).toISOString().slice(0, 7)}.jsonl`;
    fs.appendFileSync(ledger, `${JSON.stringify({ session: story, host: "claude", spend })}\n`);
    record(day, { finish: { story, passed: day < 52 ? day % 11 > 0 : day % 2 > 0 } });
    for (let run = 0; run < 3 + (day % 4); run++) {
      const roll = (day * 7 + run * 13) % 20;
      const verdict = roll < 1 + day / 12 ? "block" : roll > 17 ? "warn" : "pass";
      const blocks = verdict === "block" ? [causes[(day + run) % 4]] : [];
      record(day, { gate: { verdict, tiers: { T3: verdict }, blocks } });
    }
  }
  fs.writeFileSync(`${folder}/activity.jsonl`, records.join("\n"));
}

async function create(machine, mark = "") {
  const inName = mark.replace(/[ /:?*[\]\\^~\n.]/g, "").slice(0, 60);
  writePack(machine, mark);
  const all = [
    "--skill",
    "*",
    "--agent",
    "*",
    "--rule",
    "*",
    "--hook",
    "guard",
    "--mcp",
    "tickets",
  ];
  addProject(machine, API, "claude,codex,cursor", "main", all);
  addProject(machine, "code/web-shop", "claude,copilot", `checkout-v2${inName}`);
  addProject(machine, "code/mobile-app", "claude,gemini", "main");
  addProject(machine, "code/old-admin", "claude", "main");
  addPrd(machine, mark);
  addCode(machine, mark);
  machine.commit(API);
  releasePack(machine, mark);
  addProject(machine, `code/docs-site${inName}`, "codex", "main");
  fs.rmSync(machine.path("code/old-admin"), { recursive: true });

  machine.edit(`${API}/${DEPLOY}`, "the unit tests", `the unit and contract tests${mark}`);
  machine.edit(`${API}/${DEPLOY}`, "ten minutes", "half a day");
  machine.edit(`code/web-shop/${DEPLOY}`, "make image", `make shop-image${mark}`);
  machine.edit(`${API}/billing/money.py`, "amount, 2", "amount + 0.0, 2");
  machine.run(API, ["skillfoundry", "update", "deploy"], { most: 1 });
  const reason = `Twice the cause was a deploy that nobody had mentioned.${mark}`;
  await propose(machine, "triage-incident", "Then list the last hour's deploys.", reason);
  addActivity(machine, mark);
}

/** Starts a run in which the first two stories land, and the third works until it is stopped. */
function startRun(machine, mark = "") {
  const reply = `Done. ${mark}`.replaceAll("'", "'\\''");
  machine.write("model.sh", `[ $number = 3 ] && step && hang\nsolve && say '${reply}'\n`);
  return machine.start(API, ["forge", "-y", "--jobs", "2"]);
}

module.exports = { API, DEPLOY, create, propose, startRun };
