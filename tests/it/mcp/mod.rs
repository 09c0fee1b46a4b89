//! The server, through a client that speaks JSON lines to the real binary.

mod library;
mod protocol;
#[cfg(unix)]
mod queue;

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::support::Sandbox;

pub(crate) struct Client {
    server: Child,
    /// `None` once the client has stopped reading.
    lines: Option<Lines<BufReader<ChildStdout>>>,
    last_id: u64,
    notifications: Vec<Value>,
    info: Value,
}

impl Client {
    pub(crate) fn start(sandbox: &Sandbox) -> Self {
        Self::spawn(&mut sandbox.command(&["mcp"]))
    }

    fn spawn(command: &mut Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = Some(BufReader::new(server.stdout.take().unwrap()).lines());
        let mut client =
            Self { server, lines, last_id: 0, notifications: Vec::new(), info: Value::Null };
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "0" } });
        client.info = client.request("initialize", hello)["result"].take();
        client.send(json!({ "method": "notifications/initialized" }));
        client
    }

    fn send_line(&mut self, line: &str) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_line(&message.to_string());
    }

    /// Every line on stdout must be a message.
    fn receive(&mut self) -> Value {
        let line = self.lines.as_mut().unwrap().next().unwrap().unwrap();
        let message: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(message["jsonrpc"], "2.0");
        message
    }

    #[expect(clippy::needless_pass_by_value, reason = "callers write `json!` in place")]
    fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    fn answer(&mut self, id: u64) -> Value {
        loop {
            match self.receive() {
                message if message["id"] == id => return message,
                other => self.notifications.push(other),
            }
        }
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.answer(id)
    }

    #[track_caller]
    #[expect(clippy::needless_pass_by_value, reason = "callers write `json!` in place")]
    fn result(&mut self, tool: &str, arguments: Value, is_error: bool) -> Value {
        let mut answer =
            self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        assert_eq!(answer["result"]["isError"], is_error, "{answer}");
        answer["result"]["structuredContent"].take()
    }

    #[track_caller]
    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.result(tool, arguments, false)
    }

    #[track_caller]
    pub(crate) fn refused(&mut self, tool: &str, arguments: Value, cause: &str) -> Value {
        let refusal = self.result(tool, arguments, true);
        assert!(refusal.to_string().contains(cause), "no {cause:?} in {refusal}");
        refusal
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        self.lines = None;
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking());
    }
}

fn skip_review(sandbox: &Sandbox) {
    sandbox.write(
        "skillfoundry.toml",
        sandbox.read("skillfoundry.toml") + "\n[mcp]\nreview = false\n",
    );
    sandbox.run("mcp approve --yes").ok();
}
