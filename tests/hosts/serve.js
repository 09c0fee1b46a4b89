// A loopback HTTP server for the two stand-ins.
const http = require("node:http");
const zlib = require("node:zlib");

/** Calls `handle(request, body, response)` for each whole request, and `ready` once it listens. */
exports.serve = (port, handle, ready) => {
  const server = http.createServer((request, response) => {
    const chunks = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => {
      const body = Buffer.concat(chunks);
      const isZipped = request.headers["content-encoding"] === "gzip";
      handle(request, isZipped ? zlib.gunzipSync(body) : body, response);
    });
  });
  server.listen(port, "127.0.0.1", ready);
};

exports.sendJson = (response, value, status = 200) => {
  response.writeHead(status, { "content-type": "application/json" });
  response.end(JSON.stringify(value));
};
