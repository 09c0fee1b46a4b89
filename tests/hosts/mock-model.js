// mock-model.js LOG: stands in for the Anthropic, OpenAI and Gemini APIs. It answers "ok" to every
// turn, and appends each request to LOG, which it creates once it listens.
const fs = require("node:fs");
const { serve, sendJson } = require("./serve.js");

const log = process.argv[2];

const anthropicEvents = [
  {
    type: "message_start",
    message: {
      id: "m",
      type: "message",
      role: "assistant",
      model: "mock",
      content: [],
      usage: { input_tokens: 1, output_tokens: 1 },
    },
  },
  { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
  { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "ok" } },
  { type: "content_block_stop", index: 0 },
  { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 1 } },
  { type: "message_stop" },
];

const responsesEvents = [
  { type: "response.created", response: { id: "r" } },
  {
    type: "response.output_item.done",
    item: {
      type: "message",
      id: "m",
      role: "assistant",
      content: [{ type: "output_text", text: "ok" }],
    },
  },
  { type: "response.completed", response: { id: "r" } },
];

const geminiAnswer = {
  candidates: [{ content: { role: "model", parts: [{ text: "ok" }] }, finishReason: "STOP" }],
};

const chatAnswer = (object, key) => ({
  id: "c",
  created: 1,
  model: "mock",
  object,
  usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 },
  choices: [{ index: 0, [key]: { role: "assistant", content: "ok" }, finish_reason: "stop" }],
});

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
    return null;
  }
}

function answer(url, bytes, response) {
  const body = parse(bytes);
  fs.appendFileSync(log, `${JSON.stringify({ url, body })}\n`);
  if (/count_?tokens/i.test(url)) return sendJson(response, { input_tokens: 1, totalTokens: 1 });
  if (url.includes("/messages")) return sendEvents(response, anthropicEvents);
  if (url.includes("/responses")) return sendEvents(response, responsesEvents);
  if (url.includes(":streamGenerateContent")) return sendEvents(response, [geminiAnswer]);
  if (url.includes(":generateContent")) return sendJson(response, geminiAnswer);
  if (url.includes("/chat/completions")) {
    return body?.stream
      ? sendEvents(response, [chatAnswer("chat.completion.chunk", "delta")], "data: [DONE]\n\n")
      : sendJson(response, chatAnswer("chat.completion", "message"));
  }
  sendJson(response, { error: { message: "not mocked" } }, 404);
}

serve(18080, answer, () => fs.writeFileSync(log, ""));
