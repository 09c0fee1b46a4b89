// A throwaway home folder, the real binary in it, and a browser to look at its dashboard.
const { spawn, spawnSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const readline = require("node:readline");
const { chromium } = require("playwright-core");

const BINARY = path.resolve(process.env.SKILLFOUNDRY);

/** Paths are relative to the home folder. */
class Machine {
  constructor() {
    this.root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "dashboard-")));
    this.children = [];
    this.env = {
      HOME: this.path("."),
      PATH: [this.path("../bin"), process.env.PATH].join(path.delimiter),
      GIT_CONFIG_NOSYSTEM: "1",
      ANTHROPIC_API_KEY: "the-key-of-the-host",
    };
    this.write(".gitconfig", "[user]\nname = test\nemail = test@example.invalid\n");
    fs.mkdirSync(this.path("../bin"));
    fs.symlinkSync(BINARY, this.path("../bin/skillfoundry"));
    fs.symlinkSync(path.join(__dirname, "../it/forge/host.sh"), this.path("../bin/claude"));
  }

  path(file) {
    return path.join(this.root, "home", file);
  }

  read(file) {
    return fs.readFileSync(this.path(file), "utf8");
  }

  write(file, text) {
    fs.mkdirSync(path.dirname(this.path(file)), { recursive: true });
    fs.writeFileSync(this.path(file), text);
  }

  edit(file, old, text) {
    if (!this.read(file).includes(old)) throw new Error(`${file} has no ${old}`);
    this.write(
      file,
      this.read(file).replace(old, () => text),
    );
  }

  /** Fails on an exit status above `most`. */
  run(folder, [program, ...args], { most = 0 } = {}) {
    const options = { cwd: this.path(folder), env: this.env, encoding: "utf8" };
    const { status, stdout, stderr } = spawnSync(program, args, options);
    if (status === null || status > most) throw new Error(`${program} ${args}: ${stdout}${stderr}`);
    return stdout;
  }

  commit(folder, branch = "main") {
    if (!fs.existsSync(this.path(`${folder}/.git`))) {
      this.run(folder, ["git", "init", "-q", "-b", branch]);
    }
    this.run(folder, ["git", "add", "-A"]);
    this.run(folder, ["git", "commit", "-qm", "Change"]);
  }

  start(folder, args, stdin = "ignore") {
    const options = { cwd: this.path(folder), env: this.env, stdio: [stdin, "pipe", "ignore"] };
    const child = spawn(BINARY, args, options);
    child.ended = once(child, "exit");
    this.children.push(child);
    return child;
  }

  /** Returns the address that the dashboard prints. */
  async serve() {
    const server = this.start(".", ["dashboard", "--port", "0", "--no-open"]);
    for await (const line of readline.createInterface(server.stdout)) return line;
    throw new Error("the dashboard did not start");
  }

  async close() {
    for (const child of this.children) child.kill();
    await Promise.all(this.children.map((child) => child.ended));
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}

function launchBrowser() {
  const args = ["gpu", "quic", "background-networking", "component-update", "sync"];
  return chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: args.map((feature) => `--disable-${feature}`),
  });
}

module.exports = { Machine, launchBrowser };
