// cursor-driver.js FOLDER: starts an agent of Cursor's SDK against a stand-in for its backend. That
// asks for the context and the MCP servers, takes the steps of `script.js`, and ends the turn.
//
// Cursor builds the prompt on its servers. So the first request that we log holds the always-on
// rules, and the last adds the rules whose globs match a file that was read, and each tool's result.
// The wire format is private, so the field numbers hold only for the pinned version.
const fs = require("node:fs");
const path = require("node:path");
const { field, integer, nested, repeated, text } = require("./protobuf.js");
const { steps } = require("./script.js");
const { serve, sendJson } = require("./serve.js");

const PORT = 18081;
const folder = process.argv[2];
const base64 = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

function requestFor({ action, text: subject }, index) {
  const id = `call_${index}`;
  if (action === "run") {
    const parsed = nested(8, nested(2, nested(1, subject.split(" ")[0]), nested(3, subject)));
    return nested(2, nested(1, subject), nested(2, process.cwd()), nested(4, id), parsed);
  }
  if (action === "write") return nested(3, nested(1, subject), nested(2, "probe"), nested(3, id));
  const file = action === "read" ? subject : path.resolve(`.agents/skills/${subject}/SKILL.md`);
  return nested(7, nested(1, file), nested(2, id));
}

const askContext = nested(10);
const askServers = nested(36);
const stop = nested(27, nested(1, nested(11, nested(1, "completed"))));
const requests = [askContext, askServers, ...steps.map(requestFor), stop];
const seen = [];
let stream;
let sent = 0;

function logRequest() {
  const request = { url: "cursor", body: seen, isTurn: true };
  fs.appendFileSync(`${folder}/requests.jsonl`, `${JSON.stringify(request)}\n`);
}

function sendNext() {
  if (sent === requests.length) {
    logRequest();
    process.exit(0);
  }
  // Field 55 accepts the context that hooks add.
  const frame = nested(2, integer(1, sent + 1), integer(55, 1), requests[sent++]);
  const head = Buffer.alloc(5);
  head.writeUInt32BE(frame.length, 1);
  stream.write(Buffer.concat([head, frame]));
}

function takeContext(context) {
  const skills = repeated(context, 29).map((it) => ({ path: text(it, 1), error: text(it, 4) }));
  const agents = repeated(context, 22).map((agent) => text(agent, 2));
  fs.writeFileSync(`${folder}/list.out`, JSON.stringify({ skills, agents }));

  const rules = repeated(context, 2).filter((rule) => !text(rule, 1).endsWith("/SKILL.md"));
  seen.push(...rules.filter((rule) => field(rule, 3, 1)).map((rule) => text(rule, 2)));
  seen.push(...repeated(context, 25).map(String));
  logRequest();
  const files = steps.filter((it) => it.action === "read").map((it) => path.relative(".", it.text));
  const matches = (glob) => files.some((file) => path.matchesGlob(file, String(glob)));
  const scoped = rules.filter((rule) => repeated(field(rule, 3, 2), 1).some(matches));
  seen.push(...scoped.map((rule) => text(rule, 2)));
}

function takeReply(body) {
  const message = field(body, 4) ?? Buffer.from(text(body, 1) ?? "", "hex");
  const result = field(message, 2);
  const thrown = field(message, 5, 2);
  if (thrown) console.error("the client threw:", text(thrown, 2));
  if (result && sent === 1) takeContext(field(result, 10, 1, 1));
  else if (result) seen.push(result.toString().replace(/[^ -~]/g, " "));
  if (result || thrown) sendNext();
}

function answer({ url }, body, response) {
  if (url.includes("exchange")) {
    const accessToken = `${base64({})}.${base64({ exp: 4e9, sub: "dummy" })}.x`;
    return sendJson(response, { accessToken });
  }
  if (url.includes("/v1/models")) {
    return sendJson(response, { items: [{ id: "mock", displayName: "mock" }] });
  }
  if (url.endsWith("RunSSE")) {
    stream = response.writeHead(200, { "content-type": "application/connect+proto" });
    return sendNext();
  }
  response.writeHead(200, { "content-type": "application/proto" }).end();
  if (url.endsWith("BidiAppend")) takeReply(body);
}

serve(PORT, answer, async () => {
  process.env.CURSOR_BACKEND_URL = `http://127.0.0.1:${PORT}`;
  const { Agent } = require("@cursor/sdk");
  const local = { cwd: process.cwd(), settingSources: ["project", "user", "plugins"] };
  const agent = await Agent.create({ apiKey: "dummy", model: { id: "mock" }, local });
  await agent.send("hi");
});
