#!/usr/bin/env node
// Starts the binary for this machine, which npm installed as an optional dependency.

const { spawn } = require("node:child_process");
const { readFileSync } = require("node:fs");
const { constants } = require("node:os");
const { join } = require("node:path");

/** @type {NodeJS.Signals[]} */
const FORWARDED_SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"];
const IS_WINDOWS = process.platform === "win32";

/**
 * @param {string} message
 * @param {string} hint
 * @returns {never}
 */
function fail(message, hint) {
  console.error(`error: ${message}\nhint: ${hint}`);
  process.exit(2);
}

function findBinary() {
  const machine = `${process.platform}-${process.arch}`;
  const manifest = JSON.parse(readFileSync(join(__dirname, "package.json"), "utf8"));
  const name = manifest.binaryPackages[machine];
  if (!name) {
    const supported = Object.keys(manifest.binaryPackages).join(", ");
    fail(
      `skillfoundry has no binary for ${machine}, only for ${supported}`,
      "build it from source with `cargo install`",
    );
  }
  try {
    return require.resolve(`${name}/skillfoundry${IS_WINDOWS ? ".exe" : ""}`);
  } catch {
    fail(
      `the package \`${name}\`, which holds skillfoundry's binary, is not installed`,
      "it is an optional dependency: install again with `--include=optional`, on this machine",
    );
  }
}

const binary = findBinary();
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });

for (const signal of FORWARDED_SIGNALS) {
  process.on(signal, () => {
    // On Windows the console has told the child already, and `kill` would end it at once.
    if (!IS_WINDOWS) child.kill(signal);
  });
}

child.on("error", (error) => {
  fail(`cannot run \`${binary}\`: ${error.message}`, "install skillfoundry again");
});

child.on("exit", (code, signal) => {
  if (signal === null) process.exit(code);
  // Ends by the same signal, so that a shell stops its script. Node ignores some, such as SIGPIPE.
  process.exitCode = 128 + constants.signals[signal];
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
