// mock-model.js LOG: stands in for the Anthropic, OpenAI and Gemini APIs, and for HTTP MCP servers
// at /mcp/NAME. It takes the steps of `script.js` and then answers "ok". It appends each request to
// LOG, which it creates once it listens.
const fs = require("node:fs");
const { isTurn, nextCall } = require("./script.js");
const { serve, sendJson } = require("./serve.js");
const { mcpReply, record } = require("./spy.js");

const log = process.argv[2];

function anthropicEvents(call) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const id = `m${Date.now()}`;
  const message = { id, type: "message", role: "assistant", model: "mock", content: [], usage };
  const block = call
    ? { type: "tool_use", id: call.id, name: call.name, input: {} }
    : { type: "text", text: "" };
  const delta = call
    ? { type: "input_json_delta", partial_json: JSON.stringify(call.args) }
    : { type: "text_delta", text: "ok" };
  return [
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

function responsesEvents(call) {
  const content = [{ type: "output_text", text: "ok" }];
  const item = call
    ? { type: "custom_tool_call", call_id: call.id, name: call.name, input: call.code }
    : { type: "message", id: "m", role: "assistant", content };
  return [
    { type: "response.created", response: { id: "r" } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: "r" } },
  ];
}

function geminiAnswer(call) {
  const part = call ? { functionCall: { name: call.name, args: call.args } } : { text: "ok" };
  return { candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] };
}

function chatAnswer(call, object, key) {
  const message = { role: "assistant", content: "ok" };
  if (call) {
    const called = { name: call.name, arguments: JSON.stringify(call.args) };
    message.content = null;
    message.tool_calls = [{ index: 0, id: call.id, type: "function", function: called }];
  }
  return {
    id: "c",
    created: 1,
    model: "mock",
    object,
    usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 },
    choices: [{ index: 0, [key]: message, finish_reason: call ? "tool_calls" : "stop" }],
  };
}

function sendEvents(response, events, ending = "") {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of events) {
    if (event.type) response.write(`event: ${event.type}\n`);
    response.write(`data: ${JSON.stringify(event)}\n\n`);
  }
  response.end(ending);
}

function parse(bytes) {
  try {
    return JSON.parse(bytes);
  } catch {
    return {};
  }
}

function answerMcp(request, body, response) {
  if (body.method === "initialize") {
    record("http", request.url.slice("/mcp/".length), request.headers.authorization);
  }
  if (body.id !== undefined) return sendJson(response, mcpReply(body));
  response.writeHead(request.method === "POST" ? 202 : 405).end();
}

function answer(request, bytes, response) {
  const { url } = request;
  const body = parse(bytes);
  if (url.startsWith("/mcp/")) return answerMcp(request, body, response);
  if (/count_?tokens/i.test(url)) return sendJson(response, { input_tokens: 1, totalTokens: 1 });
  fs.appendFileSync(log, `${JSON.stringify({ url, body, isTurn: isTurn(body) })}\n`);
  const call = isTurn(body) ? nextCall(body) : undefined;
  if (url.includes("/messages")) return sendEvents(response, anthropicEvents(call));
  if (url.includes("/responses")) return sendEvents(response, responsesEvents(call));
  if (url.includes(":streamGenerateContent")) return sendEvents(response, [geminiAnswer(call)]);
  if (url.includes(":generateContent")) return sendJson(response, geminiAnswer(call));
  if (url.includes("/chat/completions")) {
    if (!body.stream) return sendJson(response, chatAnswer(call, "chat.completion", "message"));
    const chunk = chatAnswer(call, "chat.completion.chunk", "delta");
    return sendEvents(response, [chunk], "data: [DONE]\n\n");
  }
  sendJson(response, { error: { message: "not mocked" } }, 404);
}

serve(18080, answer, () => fs.writeFileSync(log, ""));
