// What the mock model does in a turn: the steps in $STEPS, one a line.
//
//   read FILE      write FILE      run COMMAND      skill NAME
const path = require("node:path");

exports.steps = (process.env.STEPS ?? "")
  .split("\n")
  .filter(Boolean)
  .map((line) => {
    const [, action, text] = /^(\S+) (.*)$/.exec(line);
    const isFile = action === "read" || action === "write";
    return { action, text: isFile ? path.resolve(text) : text };
  });

const TOOLS = {
  read: ["Read", "view", "read_file", "read"],
  write: ["Write", "create", "write_file", "write"],
  run: ["Bash", "bash", "run_shell_command", "run_terminal_command"],
  skill: ["Skill", "skill", "activate_skill"],
};

/** The tools that a request offers, in any of the APIs. */
function toolsOf(body) {
  const inputs = Array.isArray(body.input) ? body.input : [];
  const listed = [body, ...inputs].flatMap((holder) => holder.tools ?? []);
  return listed.flatMap((it) => it.functionDeclarations ?? it.tools ?? [it.function ?? it]);
}

/** Whether a request is the agent's own turn, and not one for a title or a summary. */
exports.isTurn = (body) => toolsOf(body).some((it) => [...TOOLS.read, "exec"].includes(it.name));

/** Codex has one tool, which takes JavaScript. */
function codexCode({ action, text }) {
  if (action === "write") {
    const patch = `*** Begin Patch\n*** Add File: ${text}\n+new\n*** End Patch`;
    return `text(await tools.apply_patch(${JSON.stringify(patch)}))`;
  }
  const cmd = action === "run" ? text : `cat ${text}`;
  return `text(await tools.exec_command(${JSON.stringify({ cmd })}))`;
}

/** The tool call for the next step, if one is left. */
exports.nextCall = (body) => {
  let step = exports.steps.shift();
  if (!step) return undefined;
  const id = `call_${exports.steps.length}`;
  const toolFor = (action) => toolsOf(body).find((it) => TOOLS[action].includes(it.name));
  if (step.action === "skill" && !toolFor("skill")) {
    step = { action: "read", text: path.resolve(`.agents/skills/${step.text}/SKILL.md`) };
  }
  const tool = toolFor(step.action);
  if (!tool) return { id, name: "exec", code: codexCode(step) };
  const schema = tool.input_schema ?? tool.parametersJsonSchema ?? tool.parameters;
  const args = {};
  for (const key of Object.keys(schema.properties)) {
    if (/^(command|skill|name|path|file_?path|target_file)$/i.test(key)) args[key] = step.text;
    if (/^(description|content|file_text)$/.test(key)) args[key] = "probe";
  }
  return { id, name: tool.name, args };
};
