// A small Node project with an approved PRD, and a script in which the model builds it.
// Story N adds the function `timesN`.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

function write(folder, file, content) {
  fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
  fs.writeFileSync(path.join(folder, file), content);
}

const testFile = (name, module, call, result) => `const assert = require("node:assert");
const { test } = require("node:test");

test("${name}", () => {
  assert.strictEqual(require("../src/${module}.js")(${call}), ${result});
});
`;

const prd = (numbers) => `---
title: Calculator
approved: 2027-01-02
---

## Problem

Products are worked out by hand.

## Requirements

${numbers.map((n) => `- FR-${n}: Multiply by ${n}.`).join("\n")}

## Acceptance criteria

${numbers.map((n) => `- AC-${n} (FR-${n}): 2 gives ${2 * n}.`).join("\n")}

## Out of scope

- Fractions. Ask @notes.txt.
`;

/** Makes and commits the project. `storyFlags(n)` gives further flags for `story new`. */
function create(folder, { host, stories, storyFlags, settings = "" }) {
  const run = (program, ...args) => execFileSync(program, args, { cwd: folder, stdio: "pipe" });
  const numbers = Array.from({ length: stories }, (_, index) => index + 1);
  write(folder, "src/add.js", "module.exports = (a, b) => a + b;\n");
  write(folder, "test/add.test.js", testFile("adds", "add", "1, 2", 3));
  write(folder, "genesis/2027-01-02-calc.md", prd(numbers));
  write(folder, "notes.txt", "THE-MENTIONED-FILE\n");
  run("git", "init", "-q", "-b", "main");
  run("skillfoundry", "init", "-y", "-p", host);
  const tables = `\n[gate]\ntest = "node --test"\n\n[forge]\n${settings}\n`;
  fs.appendFileSync(path.join(folder, "skillfoundry.toml"), tables);
  for (const n of numbers) {
    const flags = ["--ac", `AC-${n}`, "--file", `src/times${n}.js`, "--verify", "node --test"];
    run("skillfoundry", "story", "new", "calc", `Times ${n}`, ...flags, ...storyFlags(n));
  }
  run("git", "add", "-A");
  run("git", "commit", "-qm", "Start");
}

/** The model's steps for story `n`, whose function may build on that of the story before it. */
function steps(n, buildsOnLast) {
  const body = buildsOnLast ? `require("./times${n - 1}.js")(x) + x` : `x * ${n}`;
  return [
    { write: `test/times${n}.test.js`, content: testFile(`S${n}-AC1`, `times${n}`, 2, 2 * n) },
    { write: `src/times${n}.js`, content: `module.exports = (x) => ${body};\n` },
  ];
}

const reply = (result) => `I read it.\n\n\`\`\`json\n${JSON.stringify(result)}\n\`\`\``;
const approvals = [
  {
    when: "as the security-reviewer.",
    say: reply({ findings: [], examined: ["src"], not_checked: [] }),
  },
  { when: "as the reviewer.", say: reply({ verdict: "approve", findings: [], not_checked: [] }) },
];

module.exports = { approvals, create, steps, write };
