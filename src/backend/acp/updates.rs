//! Turns the agent's piecemeal updates into events that each stand on their own.

use std::path::Path;

use agent_client_protocol::v1::schema::{
    self, ContentChunk, MessageId, PermissionOptionKind, PlanEntry, PlanEntryStatus,
    RequestPermissionRequest, SessionUpdate,
};
use serde_json::Value;

use super::offer::Settings;
use super::tool_calls::ToolCalls;
use super::{CallNumber, Event, Ready, signals, wording::text_of};
use crate::model::agent::{Offer, Permission, PermissionOption, PlanStep, Progress, SlashCommand};

/// Gemini CLI reports a change of its mode as a piece of its reply.
const MODE_AS_TEXT: &str = "[MODE_UPDATE] ";

#[derive(Default)]
pub struct Updates {
    pub settings: Settings,
    pub calls: ToolCalls,
    commands: Vec<SlashCommand>,
    text_only: bool,
    /// The agent's id for the message that it last added to.
    message: Option<MessageId>,
    stage: Stage,
}

#[derive(Default, PartialEq)]
enum Stage {
    #[default]
    Opening,
    /// What an agent says before our first prompt is a greeting, or a replay of what we have
    /// stored.
    Unprompted,
    Talking,
}

impl Updates {
    pub fn in_folder(folder: &Path) -> Self {
        Self {
            calls: ToolCalls::in_folder(folder),
            ..Self::default()
        }
    }

    pub fn open(&mut self, ready: Ready, settings: Settings) -> Event {
        self.stage = Stage::Unprompted;
        self.text_only = ready.offer.text_only;
        if !settings.pickers.is_empty() {
            self.settings = settings;
        }
        Event::Ready(Ready {
            offer: self.offer(),
            ..ready
        })
    }

    pub fn begin_turn(&mut self) {
        self.stage = Stage::Talking;
        self.calls.begin_turn();
    }

    pub fn picked(&mut self, picker_id: &str, value: String, response: Value) -> Event {
        self.settings.picked(picker_id, value, response);
        Event::Picked(self.offer())
    }

    pub fn permission(&mut self, request: RequestPermissionRequest) -> (CallNumber, Permission) {
        let mut options: Vec<_> = request.options.into_iter().map(permission_option).collect();
        // Whatever order the agent likes, "Allow once" comes first.
        options.sort_by_key(|option| (!option.allows, option.always));
        let (number, call) = self.calls.ask(request.tool_call);
        (
            number,
            Permission {
                call,
                options,
                fields: Vec::new(),
                folds: true,
            },
        )
    }

    pub fn apply(&mut self, update: SessionUpdate) -> [Option<Event>; 2] {
        let event = self.event_of(update);
        let left_task =
            matches!(event, Some(Event::Tool(number, _)) if self.calls.has_left_task(number));
        [event, left_task.then_some(Event::HasTasks(true))]
    }

    fn event_of(&mut self, update: SessionUpdate) -> Option<Event> {
        match update {
            SessionUpdate::AvailableCommandsUpdate(update) => {
                let commands = update.available_commands.into_iter();
                self.commands = commands
                    .map(|it| SlashCommand {
                        name: it.name,
                        description: it.description,
                    })
                    .collect();
            }
            SessionUpdate::ConfigOptionUpdate(update) => {
                self.settings = Settings::from_options(update.config_options);
            }
            SessionUpdate::CurrentModeUpdate(update) => {
                self.settings.set_mode(update.current_mode_id.to_string());
            }
            update if self.stage == Stage::Talking => return self.transcribe(update),
            _ => return None,
        }
        (self.stage != Stage::Opening).then(|| Event::Offer(self.offer()))
    }

    fn transcribe(&mut self, update: SessionUpdate) -> Option<Event> {
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => self.text(chunk, false),
            SessionUpdate::AgentThoughtChunk(chunk) => self.text(chunk, true),
            SessionUpdate::Plan(plan) => Some(Event::Plan(
                plan.entries.into_iter().map(plan_step).collect(),
            )),
            SessionUpdate::ToolCall(call) => {
                let (number, call) = self.calls.announce(call.into());
                Some(Event::Tool(number, call))
            }
            SessionUpdate::ToolCallUpdate(update) => {
                let (number, call) = self.calls.merge(update);
                Some(Event::Tool(number, call))
            }
            SessionUpdate::SessionInfoUpdate(info) => signals::in_session_info(&info.meta?),
            _ => None,
        }
    }

    fn text(&mut self, chunk: ContentChunk, is_thought: bool) -> Option<Event> {
        let text = text_of(chunk.content)?;
        if let Some(mode) = text
            .strip_prefix(MODE_AS_TEXT)
            .filter(|mode| self.settings.has_mode(mode))
        {
            self.settings.set_mode(mode.to_owned());
            return Some(Event::Offer(self.offer()));
        }
        let is_new = chunk.message_id.is_some() && chunk.message_id != self.message;
        self.message = chunk.message_id.or(self.message.take());
        Some(Event::Text {
            text,
            is_thought,
            is_new,
        })
    }

    fn offer(&self) -> Offer {
        Offer {
            commands: self.commands.clone(),
            pickers: self.settings.pickers.clone(),
            text_only: self.text_only,
        }
    }
}

fn plan_step(entry: PlanEntry) -> PlanStep {
    let status = match entry.status {
        PlanEntryStatus::InProgress => Progress::InProgress,
        PlanEntryStatus::Completed => Progress::Completed,
        _ => Progress::Pending,
    };
    PlanStep {
        text: entry.content,
        status,
    }
}

fn permission_option(option: schema::PermissionOption) -> PermissionOption {
    let allows = matches!(
        option.kind,
        PermissionOptionKind::AllowOnce | PermissionOptionKind::AllowAlways
    );
    let always = matches!(
        option.kind,
        PermissionOptionKind::AllowAlways | PermissionOptionKind::RejectAlways
    );
    PermissionOption {
        id: option.option_id.to_string(),
        name: option.name,
        allows,
        always,
    }
}
