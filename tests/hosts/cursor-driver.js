// cursor-driver.js FILE: starts an agent of Cursor's SDK against a stand-in for its backend, asks it
// for the context that it would send, and writes the skills and agents in that to FILE.
// The wire format is private, so the field numbers hold only for the pinned version.
const fs = require("node:fs");
const { serve, sendJson } = require("./serve.js");

const PORT = 18081;

/** The values of one field of a protobuf message. */
function repeated(message, number) {
  const values = [];
  let at = 0;
  const varint = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = message[at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  };
  const bytes = (length) => {
    at += length;
    return message.subarray(at - length, at);
  };
  const readers = { 0: varint, 1: () => bytes(8), 2: () => bytes(varint()), 5: () => bytes(4) };
  while (message && at < message.length) {
    const tag = varint();
    const value = readers[tag & 7]();
    if (tag >> 3 === number) values.push(value);
  }
  return values;
}

const field = (message, ...path) =>
  path.reduce((outer, number) => repeated(outer, number)[0], message);
const text = (message, number) => field(message, number)?.toString();
const base64 = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

function save(context) {
  const skills = repeated(context, 29).map((skill) => ({
    path: text(skill, 1),
    error: text(skill, 4),
  }));
  const agents = repeated(context, 22).map((agent) => text(agent, 2));
  fs.writeFileSync(process.argv[2], JSON.stringify({ skills, agents }));
  process.exit(0);
}

function answer(url, body, response) {
  if (url.includes("exchange")) {
    const accessToken = `${base64({})}.${base64({ exp: 4e9, sub: "dummy" })}.x`;
    return sendJson(response, { accessToken });
  }
  if (url.includes("/v1/models")) {
    return sendJson(response, { items: [{ id: "mock", displayName: "mock" }] });
  }
  if (url.endsWith("RunSSE")) {
    // One frame of six bytes: an exec message (2) with an id (1) and a request for context (10).
    response.writeHead(200, { "content-type": "application/connect+proto" });
    return response.write(Buffer.from([0, 0, 0, 0, 6, 0x12, 4, 0x08, 1, 0x52, 0]));
  }
  if (url.endsWith("BidiAppend")) {
    const message = field(body, 4) ?? Buffer.from(text(body, 1) ?? "", "hex");
    const context = field(message, 2, 10, 1, 1);
    if (context) save(context);
  }
  response.writeHead(200, { "content-type": "application/proto" }).end();
}

serve(PORT, answer, async () => {
  process.env.CURSOR_BACKEND_URL = `http://127.0.0.1:${PORT}`;
  const { Agent } = require("@cursor/sdk");
  const local = { cwd: process.cwd(), settingSources: ["project", "user"] };
  const agent = await Agent.create({ apiKey: "dummy", model: { id: "mock" }, local });
  await agent.send("hi");
});
