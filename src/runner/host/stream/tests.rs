use serde_json::json;

use super::*;
use crate::manifest::forge::Dollars;
use crate::model::platforms::Platforms;

const PRICE: Price = Price {
    input: Dollars(1000.0),
    output: Dollars(10_000.0),
    cache_read: Some(Dollars(100.0)),
    cache_write: None,
};

fn read(host: &str, events: &Value) -> Stream {
    let platforms = Platforms::embedded();
    let rules = &platforms.get(host).unwrap().headless.as_ref().unwrap().events;
    let mut stream = Stream::default();
    for event in events.as_array().unwrap() {
        stream.read(rules, event);
    }
    stream
}

/// In each host's own events: load a skill, reply, and use 600 + 400 cached + 100 tokens.
fn sessions() -> [(&'static str, Value); 5] {
    let exclusive =
        json!({"input_tokens": 600, "cache_read_input_tokens": 400, "output_tokens": 100});
    [
        (
            "claude",
            json!([
                {"type": "assistant", "message": {"id": "m", "usage": exclusive,
                    "content": [{"type": "tool_use", "name": "Skill", "input": {"skill": "ship"}}]}},
                {"type": "result", "is_error": false, "result": "All done", "total_cost_usd": 0.5,
                    "modelUsage": {"a": {"inputTokens": 500, "outputTokens": 100},
                        "b": {"inputTokens": 100, "outputTokens": 0, "cacheReadInputTokens": 400}}},
            ]),
        ),
        (
            "codex",
            json!([
                {"type": "item.started", "item": {"type": "command_execution", "command": "cat 'x/ship/SKILL.md'"}},
                {"type": "item.completed", "item": {"type": "agent_message", "text": "All done"}},
                {"type": "turn.completed", "usage": {"input_tokens": 1000, "cached_input_tokens": 400, "output_tokens": 100}},
            ]),
        ),
        (
            "copilot",
            json!([
                {"type": "tool.execution_start", "data": {"toolName": "skill", "arguments": {"skill": "ship"}}},
                {"type": "assistant.message", "data": {"content": "All done"}},
                {"type": "result"},
                {"usage-file": {"modelMetrics": {"a": {"usage": {"inputTokens": 1000, "cacheReadTokens": 400, "outputTokens": 100}}}}},
            ]),
        ),
        (
            "gemini",
            json!([
                {"type": "message", "role": "assistant", "content": "First, "},
                {"type": "tool_use", "tool_name": "activate_skill", "parameters": {"name": "ship"}},
                {"type": "message", "role": "assistant", "content": "All "},
                {"type": "message", "role": "assistant", "content": "done"},
                {"type": "result", "status": "success", "stats": {"input_tokens": 1000, "cached": 400, "output_tokens": 100}},
            ]),
        ),
        (
            "grok",
            json!([
                {"type": "usage", "usage": exclusive},
                {"type": "tool_call", "toolName": "read_file", "rawInput": {"target_file": "x\\ship\\SKILL.md"}},
                {"type": "text", "data": "All done"},
                {"type": "end", "stopReason": "end_turn", "usage": exclusive},
            ]),
        ),
    ]
}

#[test]
fn every_host_gives_the_same_reply_skills_and_tokens() {
    for (host, events) in sessions() {
        let stream = read(host, &events);
        assert_eq!(stream.reply, "All done", "{host}");
        assert_eq!(stream.skills, ["ship"], "{host}");
        assert_eq!(stream.failure(None), None, "{host}");
        let priced = stream.spend(Some(&PRICE), false);
        assert_eq!((priced.tokens(), priced.cost()), (Some(1100), Some(1.64)), "{host}");
        assert_eq!(stream.spend(None, false).cost(), (host == "claude").then_some(0.5), "{host}");
    }
}

#[test]
fn a_session_that_is_cut_short_has_failed_and_its_spend_is_unknown() {
    for (host, events) in sessions() {
        let stream = read(host, &json!(events.as_array().unwrap()[..1]));
        assert_eq!(stream.failure(None).unwrap().kind, FailureKind::Other, "{host}");
        let spend = stream.spend(Some(&PRICE), false);
        assert_eq!((spend.tokens(), spend.cost()), (None, None), "{host}");
    }
}

#[test]
fn a_guessed_price_is_unknown_and_a_refused_first_request_is_free() {
    let usage = json!({"a": {"inputTokens": 5, "outputTokens": 5, "costBasis": "unknown"}});
    let guessed =
        read("claude", &json!([{"type": "result", "total_cost_usd": 0.5, "modelUsage": usage}]));
    assert_eq!(guessed.spend(None, false).cost(), None);

    let refused = read(
        "gemini",
        &json!([
            {"stderr": "ApiError: {\"code\":401}"},
            {"stderr": "    at send (cli.js:500:1)"},
            {"type": "result", "status": "error", "error": {"message": "no"}},
        ]),
    );
    assert_eq!(refused.failure(Some("exit 145".into())).unwrap().kind, FailureKind::Auth);
    assert_eq!(refused.spend(None, true), Spend::default());
}
