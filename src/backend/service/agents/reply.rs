//! Writes what the agent says and does into the transcript.

use std::{collections::HashMap, time::Duration};

use tokio::time::Instant;

use crate::{
    backend::{acp::CallNumber, service::transcript::Transcript},
    model::{
        agent::{CallKind, PlanStep, Progress, ToolCall},
        error::Result,
        ids::SessionId,
        limits,
        message::{Body, Content, MessageId},
    },
};

/// A message is stored when it begins. Changes to it are gathered, and stored by `flush`.
pub struct ReplyWriter<'a> {
    transcript: &'a Transcript,
    session_id: &'a SessionId,
    passage: Option<Passage>,
    tool_calls: HashMap<CallNumber, CallRow>,
    plan: Option<MessageId>,
    changed: HashMap<MessageId, Body>,
    /// When the gathered changes should be stored.
    pub flush_at: Option<Instant>,
    pub has_written: bool,
}

struct CallRow {
    id: MessageId,
    /// As the agent last gave it, for as long as that is unfinished.
    unfinished: Option<ToolCall>,
    is_of_this_turn: bool,
    /// However the agent reports its end, it then counts as stopped.
    was_stopped: bool,
}

/// The reply or thought that is streaming in.
struct Passage {
    id: MessageId,
    is_thought: bool,
    text: String,
    stored_bytes: usize,
}

fn passage_body(is_thought: bool, text: String) -> Body {
    let content = Content::new(text);
    if is_thought {
        Body::Thought { content }
    } else {
        Body::Assistant { content }
    }
}

impl<'a> ReplyWriter<'a> {
    pub fn new(transcript: &'a Transcript, session_id: &'a SessionId) -> Self {
        Self {
            transcript,
            session_id,
            passage: None,
            tool_calls: HashMap::new(),
            plan: None,
            changed: HashMap::new(),
            flush_at: None,
            has_written: false,
        }
    }

    /// What comes now belongs to a new turn, but for news of calls that go on.
    pub fn begin_turn(&mut self) -> Result<()> {
        self.end_passage()?;
        self.tool_calls.retain(|_, row| row.unfinished.is_some());
        for row in self.tool_calls.values_mut() {
            row.is_of_this_turn = false;
        }
        self.plan = None;
        self.has_written = false;
        Ok(())
    }

    /// Marks as stopped those of this turn's unfinished calls that have come so far.
    pub fn stop_calls(&mut self, which: impl Fn(Progress) -> bool) -> Result<()> {
        for row in self
            .tool_calls
            .values_mut()
            .filter(|row| row.is_of_this_turn && !row.was_stopped)
        {
            if let Some(call) = row.unfinished.as_ref().filter(|call| which(call.status)) {
                row.was_stopped = true;
                let call = ToolCall {
                    status: Progress::Stopped,
                    ..call.clone()
                };
                self.changed.insert(row.id, Body::ToolCall { call });
            }
        }
        self.flush()
    }

    pub fn has_open_call(&self, is_of_this_turn: bool) -> bool {
        let mut rows = self.tool_calls.values();
        rows.any(|row| {
            row.unfinished.is_some() && !row.was_stopped && row.is_of_this_turn == is_of_this_turn
        })
    }

    /// Whether a command that was stopped in this turn may be running still.
    pub fn has_stray_command(&self) -> bool {
        let stopped = self
            .tool_calls
            .values()
            .filter(|row| row.was_stopped && row.is_of_this_turn);
        stopped
            .flat_map(|row| &row.unfinished)
            .any(|call| call.kind == CallKind::Execute && call.status == Progress::InProgress)
    }

    pub fn text(&mut self, is_thought: bool, text: String) -> Result<()> {
        let continues = |passage: &&mut Passage| {
            passage.is_thought == is_thought && passage.text.len() < limits::MESSAGE_BYTES
        };
        if let Some(passage) = self.passage.as_mut().filter(continues) {
            passage.text.push_str(&text);
            // Each flush writes the whole passage, so a longer one is written less often.
            let pause = Duration::from_micros(20_000 + passage.text.len() as u64 / 2);
            self.flush_at.get_or_insert_with(|| Instant::now() + pause);
        } else if !text.trim().is_empty() {
            let id = self.begin(&passage_body(is_thought, text.clone()))?;
            self.passage = Some(Passage {
                id,
                is_thought,
                stored_bytes: text.len(),
                text,
            });
        }
        Ok(())
    }

    pub fn tool_call(&mut self, number: CallNumber, mut call: ToolCall) -> Result<()> {
        let known = self.tool_calls.get(&number);
        let was_stopped = known.is_some_and(|row| row.was_stopped);
        let is_of_this_turn = known.is_none_or(|row| row.is_of_this_turn);
        let unfinished = call.status.is_unfinished().then(|| call.clone());
        if was_stopped {
            call.status = Progress::Stopped;
        }
        let id = self.put(known.map(|row| row.id), Body::ToolCall { call })?;
        self.tool_calls.insert(
            number,
            CallRow {
                id,
                unfinished,
                is_of_this_turn,
                was_stopped,
            },
        );
        Ok(())
    }

    pub fn plan(&mut self, steps: Vec<PlanStep>) -> Result<()> {
        self.plan = Some(self.put(self.plan, Body::Plan { steps })?);
        Ok(())
    }

    fn put(&mut self, known: Option<MessageId>, body: Body) -> Result<MessageId> {
        let Some(id) = known else {
            return self.begin(&body);
        };
        self.changed.insert(id, body);
        self.flush_at
            .get_or_insert_with(|| Instant::now() + Duration::from_millis(30));
        Ok(id)
    }

    fn begin(&mut self, body: &Body) -> Result<MessageId> {
        self.end_passage()?;
        self.has_written = true;
        self.transcript.append(self.session_id, body)
    }

    /// Text that comes after this starts a new message.
    pub fn end_passage(&mut self) -> Result<()> {
        self.flush()?;
        self.passage = None;
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        self.flush_at = None;
        if let Some(passage) = self
            .passage
            .as_mut()
            .filter(|passage| passage.text.len() > passage.stored_bytes)
        {
            passage.stored_bytes = passage.text.len();
            self.changed.insert(
                passage.id,
                passage_body(passage.is_thought, passage.text.clone()),
            );
        }
        self.changed
            .drain()
            .try_for_each(|(id, body)| self.transcript.rewrite(self.session_id, id, &body))
    }
}
