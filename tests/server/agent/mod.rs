//! The attached agent, played by `end2end/agents/scripted-agent.mjs`, whose header lists what it
//! can do.

mod ahead;
mod calls;
mod changes;
mod chat;
mod digests;
mod faults;
mod fix_loops;
mod follow_ups;
mod images;
mod launch;
mod lifetime;
mod once;
mod outsiders;
mod restarts;
mod reverts;
mod secrets;
mod servers;
mod sharing;
mod tools;

use crate::harness::*;

/// The agent, logging what it is sent to `agent.log`.
fn agent_command(scratch: &Scratch, flags: &str) -> String {
    let script = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/end2end/agents/scripted-agent.mjs"
    );
    scratch.expand(&format!(
        "node '{script}' --log '{{root}}/agent.log' {flags}"
    ))
}

/// One session on a server with the agent attached.
struct Chat {
    server: TestServer,
    id: String,
}

impl Chat {
    fn start() -> Self {
        Self::start_in(Scratch::new(), "")
    }

    fn start_in(scratch: Scratch, flags: &str) -> Self {
        let server = scratch.start();
        let chat = Self {
            id: server.session(),
            server,
        };
        chat.attach(flags);
        chat
    }

    /// In a git repository, after this script has run there.
    fn in_repository(script: &str) -> Self {
        Self::start_in(Scratch::new().repository(script), "")
    }

    /// Has the agent run a script, and gives the message that ends its turn.
    #[track_caller]
    fn edit(&self, script: &str) -> Value {
        self.send(&format!("shell {script}"));
        self.settle()
    }

    fn revert(&self, card: &Value, body: Value) -> Reply {
        self.server
            .post(self.path(&format!("messages/{}/revert", card["id"])), body)
    }

    fn attach(&self, flags: &str) {
        self.server
            .put(
                "agent",
                json!({"command": agent_command(&self.server.scratch, flags)}),
            )
            .ok();
    }

    fn path(&self, rest: &str) -> String {
        format!("sessions/{}/{rest}", self.id)
    }

    fn messages(&self) -> Value {
        self.server.messages(&self.id)
    }

    /// The words of each message.
    fn texts(&self) -> Vec<String> {
        let messages = self.messages();
        messages
            .items()
            .iter()
            .map(|message| words(message).into())
            .collect()
    }

    #[track_caller]
    fn run(&self, action: impl Into<Value>) -> String {
        self.server.run_in(&self.id, action)["runId"].text().into()
    }

    fn send(&self, text: &str) {
        self.server.prompt(&self.id, text);
    }

    /// The last message, once nothing is queued and the agent has ended its turn.
    #[track_caller]
    fn settle(&self) -> Value {
        wait_until("the turn to end", || {
            let is_queued = self.messages().each("delivery").contains(&"queued".into());
            !is_queued
                && covers(
                    &self.server.get(self.path("agent")).ok(),
                    &json!({"phase": "idle", "fixing": null}),
                )
        });
        self.messages().items().last().unwrap().clone()
    }

    /// Sends a prompt, and gives the text of the message that ends the turn.
    #[track_caller]
    fn ask(&self, text: &str) -> String {
        self.send(text);
        words(&self.settle()).into()
    }

    #[track_caller]
    fn wait_for_message(&self, like: Value) -> Value {
        let find = || {
            self.messages()
                .items()
                .iter()
                .rfind(|message| covers(message, &like))
                .cloned()
        };
        wait_for(&like.to_string(), find)
    }

    /// Begins a turn that says "Working…" and goes on.
    #[track_caller]
    fn keep_busy(&self, text: &str) {
        self.send(text);
        self.wait_for_message(json!({"content": [{"text": "Working…"}]}));
    }

    fn stop(&self) {
        self.server.post(self.path("abort"), json!({})).is(204);
    }

    fn resend(&self, message: &Value) -> Reply {
        self.server
            .post(self.path(&format!("messages/{message}/send")), json!({}))
    }

    fn fix(&self, run: &str) -> Reply {
        self.server.post(format!("runs/{run}/fix"), json!({}))
    }

    fn hold(&self, run: &str, held: bool) -> Value {
        self.server
            .patch(format!("runs/{run}"), json!({"held": held}))
            .ok()
    }

    /// A client with the token that the agent was given.
    fn as_agent(&self) -> Client {
        self.ask("Hello");
        let header = self.calls("session/new")[0]["mcpServers"][0]["headers"][0]["value"].take();
        self.server.with("authorization", header.text())
    }

    fn answer(&self, question: &Value, option: &str) -> Reply {
        self.server.post(
            self.path(&format!("messages/{}/answer", question["id"])),
            json!({"optionId": option}),
        )
    }

    fn log(&self) -> Vec<Value> {
        self.server
            .scratch
            .read("agent.log")
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }

    /// What each process of the agent logged as it started.
    fn starts(&self) -> Vec<Value> {
        self.log()
            .into_iter()
            .filter(|entry| entry["pid"].is_number())
            .collect()
    }

    /// Moves on to a new session of the project, and gives the id of the one before.
    fn new_session(&mut self) -> String {
        std::mem::replace(&mut self.id, self.server.session())
    }

    fn pick(&self, picker: &str, value: &str) {
        self.server
            .patch(
                self.path("agent"),
                json!({"pickerId": picker, "value": value}),
            )
            .is(204);
    }

    /// The parameters of each call of this method that an agent got.
    fn calls(&self, method: &str) -> Vec<Value> {
        self.log()
            .into_iter()
            .filter(|entry| entry["method"] == method)
            .map(|mut entry| entry["params"].take())
            .collect()
    }

    /// The person's own words in each prompt that an agent got.
    fn prompts(&self) -> Vec<Value> {
        self.calls("session/prompt")
            .iter()
            .map(|call| call["prompt"].each("text").pop().unwrap())
            .collect()
    }

    /// What went ahead of the person's words in the latest prompt.
    fn briefing(&self) -> String {
        let blocks = self.calls("session/prompt").pop().unwrap()["prompt"].each("text");
        blocks[..blocks.len() - 1].iter().map(Json::text).collect()
    }

    /// What goes ahead of a prompt that is sent now.
    #[track_caller]
    fn next_briefing(&self) -> String {
        assert_eq!(self.ask("say ok"), "ok");
        self.briefing()
    }
}

fn words(message: &Value) -> &str {
    message["text"]
        .as_str()
        .or(message["content"][0]["text"].as_str())
        .unwrap_or_default()
}
