//! Turns the agent's piecemeal updates into events that each stand on their own.

use agent_client_protocol::v1::schema::{
    self, PermissionOptionKind, PlanEntry, PlanEntryStatus, RequestPermissionRequest, SessionUpdate,
};
use serde_json::Value;

use super::offer::Settings;
use super::tool_calls::ToolCalls;
use super::{Event, wording::text_of};
use crate::model::agent::{Offer, Permission, PermissionOption, PlanStep, Progress, SlashCommand};

#[derive(Default)]
pub struct Updates {
    pub settings: Settings,
    commands: Vec<SlashCommand>,
    calls: ToolCalls,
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
    pub fn open(&mut self, settings: Settings) -> Event {
        self.stage = Stage::Unprompted;
        if !settings.pickers.is_empty() {
            self.settings = settings;
        }
        Event::Offer(self.offer())
    }

    pub fn begin_turn(&mut self) {
        self.stage = Stage::Talking;
        // Some models number their calls afresh in each turn.
        self.calls = ToolCalls::default();
    }

    pub fn picked(&mut self, picker_id: &str, value: String, response: Value) -> Event {
        self.settings.picked(picker_id, value, response);
        Event::Picked(self.offer())
    }

    pub fn permission(&mut self, request: RequestPermissionRequest) -> Permission {
        let mut options: Vec<_> = request.options.into_iter().map(permission_option).collect();
        // Whatever order the agent likes, "Allow once" comes first.
        options.sort_by_key(|option| (!option.allows, option.always));
        Permission {
            call: self.calls.merge_to_ask(request.tool_call),
            options,
        }
    }

    pub fn apply(&mut self, update: SessionUpdate) -> Option<Event> {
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
            SessionUpdate::AgentMessageChunk(chunk) => text_of(chunk.content).map(Event::Text),
            SessionUpdate::AgentThoughtChunk(chunk) => text_of(chunk.content).map(Event::Thought),
            SessionUpdate::Plan(plan) => Some(Event::Plan(
                plan.entries.into_iter().map(plan_step).collect(),
            )),
            SessionUpdate::ToolCall(call) => Some(Event::Tool(self.calls.merge(call.into()))),
            SessionUpdate::ToolCallUpdate(update) => Some(Event::Tool(self.calls.merge(update))),
            _ => None,
        }
    }

    fn offer(&self) -> Offer {
        Offer {
            commands: self.commands.clone(),
            pickers: self.settings.pickers.clone(),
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
