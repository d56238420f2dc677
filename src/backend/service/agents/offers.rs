//! The models and modes that an agent offers, and what the person picks of them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Agents, Order, session_agent::SessionAgent};
use crate::{
    backend::{locks::Acquire, logging::OrLog, service::changes::Change, store::AgentMemory},
    model::{
        agent::{Offer, Picker},
        error::{Code, Result},
        ids::{ProjectId, SessionId},
        session::AgentState,
    },
};

const SETTING: &str = "agent_offer";

/// What the attached agent last offered, for a session in which it has not started yet.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct LastOffer {
    command: Option<String>,
    /// Its pickers are those of the model.
    offer: Offer,
    /// Only of the model. A mode may turn off permission requests, so it is not carried over.
    picks: BTreeMap<String, String>,
    /// As a new conversation begins with them, which a project's own files can decide.
    modes: BTreeMap<ProjectId, Vec<Picker>>,
}

impl LastOffer {
    pub fn note_models(&mut self, offer: &Offer) {
        self.offer.pickers = offer
            .pickers
            .iter()
            .filter(|picker| picker.is_model)
            .cloned()
            .collect();
        self.offer.text_only = offer.text_only;
    }

    pub fn note_modes(&mut self, project_id: ProjectId, offer: &Offer) {
        let modes = offer
            .pickers
            .iter()
            .filter(|picker| !picker.is_model)
            .cloned();
        self.modes.insert(project_id, modes.collect());
    }

    pub fn drop_pick(&mut self, picker_id: &str, value: &str) {
        self.picks
            .retain(|id, picked| id != picker_id || picked != value);
    }
}

impl Agents {
    fn last_offer(&self) -> Result<LastOffer> {
        let command = self.choice.command();
        let stored = self.uses.storage.database.setting(SETTING)?;
        let last = stored.and_then(|json| serde_json::from_str::<LastOffer>(&json).ok());
        Ok(last
            .filter(|last| last.command == command)
            .unwrap_or(LastOffer {
                command,
                ..LastOffer::default()
            }))
    }

    pub(super) fn update_last_offer(&self, change: impl FnOnce(&mut LastOffer)) {
        let _undisturbed = self.changing_last_offer.acquire();
        let updated = self.last_offer().and_then(|mut last| {
            change(&mut last);
            self.uses
                .storage
                .database
                .set_setting(SETTING, serde_json::to_string(&last).ok().as_deref())
        });
        updated.or_log("the agent's models were not noted");
    }

    pub fn state(&self, session_id: &SessionId) -> Result<AgentState> {
        let mut offer = self.session(session_id).memory_of_attached()?.offer;
        offer
            .pickers
            .retain(|picker| self.uses.access.offers_picker(picker));
        let phase = self.phase(session_id);
        Ok(AgentState {
            phase,
            offer,
            fixing: None,
        })
    }

    /// An agent that is not running is given the pick when it next starts.
    pub fn pick(&self, session_id: &SessionId, picker_id: &str, value: &str) -> Result<()> {
        let session = self.session(session_id);
        let attached = session.memory_of_attached()?;
        let offered = attached
            .offer
            .picker(picker_id)
            .filter(|picker| self.uses.access.offers_picker(picker));
        if offered.is_none() {
            // One that is hidden is locked rather than missing.
            self.uses.access.require_full()?;
        }
        let picker =
            offered.filter(|picker| picker.choices.iter().any(|choice| choice.value == value));
        let picker = picker
            .ok_or_else(|| Code::InvalidBody.because("The agent does not offer that choice."))?;
        let is_model = picker.is_model;
        session.adopt(attached)?;
        session.remember(|memory| {
            memory.follows_last_picks &= !is_model;
            memory.picks.insert(picker_id.to_owned(), value.to_owned());
            // A running agent reports its new settings itself.
            if memory.job.is_none() {
                memory.offer.show_picks(&memory.picks);
            }
        })?;
        if is_model {
            self.update_last_offer(|last| {
                _ = last.picks.insert(picker_id.to_owned(), value.to_owned())
            });
            self.uses.changes.announce(Change::Models);
        }
        self.order(
            session_id,
            Order::Pick {
                picker_id: picker_id.to_owned(),
                value: value.to_owned(),
            },
        );
        session.announce();
        Ok(())
    }
}

impl SessionAgent<'_> {
    /// The memory, with the last known offer in place of another agent's.
    pub fn memory_of_attached(self) -> Result<AgentMemory> {
        let project_id = self.project_id()?;
        let mut memory = self.memory()?;
        if memory.command == self.agents.choice.command() {
            if memory.follows_last_picks {
                memory.picks.extend(self.agents.last_offer()?.picks);
                memory.offer.show_picks(&memory.picks);
            }
            return Ok(memory);
        }
        let LastOffer {
            command,
            mut offer,
            picks,
            mut modes,
        } = self.agents.last_offer()?;
        offer
            .pickers
            .extend(modes.remove(&project_id).unwrap_or_default());
        offer.show_picks(&picks);
        Ok(AgentMemory {
            command,
            offer,
            picks,
            follows_last_picks: true,
            lacks_tools: false,
            ..memory
        })
    }

    /// Stores what `memory_of_attached` has given.
    pub fn adopt(self, adopted: AgentMemory) -> Result<()> {
        self.remember(|memory| {
            if memory.command != adopted.command || memory.follows_last_picks {
                AgentMemory {
                    command: memory.command,
                    offer: memory.offer,
                    picks: memory.picks,
                    follows_last_picks: memory.follows_last_picks,
                    lacks_tools: memory.lacks_tools,
                    ..
                } = adopted;
            }
        })
    }
}
