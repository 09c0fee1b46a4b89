// On PATH as `spy` during a probe. It records how a host started it, in $HOME/spy.txt.
//
//   spy mcp NAME [ARG...]   a stdio MCP server with no tools
//   spy hook NAME           records the event on stdin, and prints it again
const fs = require("node:fs");
const readline = require("node:readline");

/** The reply of an MCP server with no tools. */
exports.mcpReply = (request) => {
  const results = {
    initialize: {
      protocolVersion: request.params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "spy", version: "1" },
    },
    "tools/list": { tools: [] },
    ping: {},
  };
  const result = results[request.method];
  const outcome = result ? { result } : { error: { code: -32601, message: "no such method" } };
  return { jsonrpc: "2.0", id: request.id, ...outcome };
};

exports.record = (...words) =>
  fs.appendFileSync(`${process.env.HOME}/spy.txt`, `${words.filter(Boolean).join(" ")}\n`);

function serve(name, args) {
  exports.record("mcp", name, ...args, process.env.SPY_SECRET);
  readline.createInterface({ input: process.stdin }).on("line", (line) => {
    const request = JSON.parse(line);
    if (request.id !== undefined) console.log(JSON.stringify(exports.mcpReply(request)));
  });
}

function hook(name) {
  const text = fs.readFileSync(0, "utf8");
  const event = JSON.parse(text);
  // Copilot's own format has the input under another key, perhaps as a string of JSON.
  const given = event.tool_input ?? event.toolArgs ?? {};
  const input = typeof given === "string" ? JSON.parse(given) : given;
  const subject = input.command ?? input.file_path?.split("/").at(-1) ?? input.skill;
  exports.record("hook", name, event.hook_event_name, event.tool_name, subject);
  console.log(text);
}

if (require.main === module) {
  const [kind, name, ...args] = process.argv.slice(2);
  if (kind === "mcp") serve(name, args);
  else hook(name);
}
