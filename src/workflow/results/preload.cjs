// Node loads this before every script that a command of skillfoundry's gate starts. If the script is
// Jest, Vitest or Mocha, it is made to write its results into this folder, in Jest's JSON format.
const fs = require("fs");
const path = require("path");

const report = () => path.join(__dirname, `node-${process.pid}-${process.hrtime.bigint()}.json`);

function scriptPath() {
  try {
    return fs.realpathSync(process.argv[1]).replace(/\\/g, "/");
  } catch {
    return "";
  }
}

function extraArguments(script, given) {
  const has = (flag) => given.some((argument) => argument.startsWith(flag));
  if (/\/mocha\/bin\/_?mocha(\.js)?$/.test(script)) {
    return [`--require=${__filename}`];
  }
  if (has("--outputFile")) {
    return [];
  }
  if (/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/.test(script)) {
    return ["--json", `--outputFile=${report()}`];
  }
  if (/\/vitest\/vitest\.mjs$/.test(script) && !["bench", "init", "list"].includes(given[0])) {
    const visible = has("--reporter") ? [] : ["--reporter=default"];
    return [...visible, "--reporter=json", `--outputFile.json=${report()}`];
  }
  return [];
}

const extra = extraArguments(scriptPath(), process.argv.slice(2));
if (extra.length > 0) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...extra);
  // A runner that one of the tests starts is not the project's own.
  process.env.NODE_OPTIONS = (process.env.NODE_OPTIONS || "").replace(/ ?--require "[^"]*preload\.cjs"/g, "");
}

exports.mochaHooks = {
  afterAll() {
    const testResults = [];
    this.test.parent.eachTest((test) => {
      const result = { fullName: test.fullTitle(), status: test.state || "pending" };
      testResults.push({ name: test.file || "", assertionResults: [result] });
    });
    fs.writeFileSync(report(), JSON.stringify({ testResults }));
  },
};
