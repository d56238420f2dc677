//! Writes one turn of the agent into the transcript.

use std::{collections::HashMap, time::Duration};

use tokio::time::Instant;

use crate::{
    backend::service::transcript::Transcript,
    model::{
        agent::{PlanStep, ToolCall},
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
    tool_calls: HashMap<String, MessageId>,
    plan: Option<MessageId>,
    changed: HashMap<MessageId, Body>,
    /// When the gathered changes should be stored.
    pub flush_at: Option<Instant>,
    pub has_written: bool,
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

    pub fn tool_call(&mut self, call: ToolCall) -> Result<()> {
        let key = call.id.clone();
        let id = self.put(self.tool_calls.get(&key).copied(), Body::ToolCall { call })?;
        self.tool_calls.insert(key, id);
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
        self.transcript.append(self.session_id, body)
    }

    /// Text that comes after this starts a new message.
    pub fn end_passage(&mut self) -> Result<()> {
        self.flush()?;
        self.passage = None;
        self.has_written = true;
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
