//! How agents say that they are at work outside a turn. The protocol has no word for it, so each
//! has its own.

use agent_client_protocol::UntypedMessage;
use agent_client_protocol::v1::schema::Meta;
use serde_json::json;

use super::Event;

const STATE: &str = "session_state_changed";
const TASKS: &str = "background_tasks_changed";

/// Claude Code's adapter sends its signals only if a session is opened with this.
pub fn wanted() -> Meta {
    let kinds = [STATE, TASKS].map(|kind| json!({"type": "system", "subtype": kind}));
    Meta::from_iter([("claudeCode".into(), json!({"emitRawSDKMessages": kinds}))])
}

pub fn in_notification(notification: &UntypedMessage) -> Option<Event> {
    let message = &notification.params["message"];
    match (notification.method.as_str(), message["subtype"].as_str()?) {
        ("_claude/sdkMessage", STATE) => Some(Event::Busy(message["state"] != "idle")),
        ("_claude/sdkMessage", TASKS) => {
            Some(Event::HasTasks(!message["tasks"].as_array()?.is_empty()))
        }
        _ => None,
    }
}

pub fn in_session_info(meta: &Meta) -> Option<Event> {
    let codex = || Some(meta.get("codex")?["threadStatus"]["type"].as_str()? == "active");
    let pi = || meta.get("piAcp")?["running"].as_bool();
    codex().or_else(pi).map(Event::Busy)
}
