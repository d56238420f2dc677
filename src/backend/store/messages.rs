//! Transcripts in the database.

use rusqlite::{Row, params};

use super::{
    columns::{from_json, from_record, to_json},
    database::{Database, Queries},
    message_record::MessageRecord,
};
use crate::{
    backend::clock,
    model::{
        error::Result,
        ids::{RunId, SessionId},
        limits,
        message::{Body, Delivery, Message, MessageId, MessagePage, UserMessage},
    },
};

macro_rules! select_messages {
    ($rest:literal) => {
        concat!(
            "SELECT m.id, timestamp, body, record FROM messages m LEFT JOIN runs ON number = run ",
            $rest
        )
    };
}

fn message(row: &Row) -> rusqlite::Result<Message> {
    let is_card = row.get_ref(2)?.as_str_or_null()?.is_none();
    let body = if is_card {
        Body::QuickActionRun(from_record(row, 3)?.into())
    } else {
        from_json::<MessageRecord>(row, 2)?.0
    };
    Ok(Message {
        id: row.get(0)?,
        timestamp: row.get(1)?,
        body,
    })
}

fn to_column(body: &Body) -> String {
    to_json(&MessageRecord(body.clone()))
}

fn is_waiting(body: &Body) -> bool {
    match body {
        Body::User(prompt) => prompt.delivery == Delivery::Queued,
        Body::ToolCall { call } => call.status.is_unfinished(),
        Body::Permission { answer, .. } => answer.is_none(),
        Body::Notice { retry, .. } => retry.is_some(),
        _ => false,
    }
}

impl Database {
    /// Appends a message. The one that it `replaces` goes in the same step; if that is gone,
    /// nothing is added.
    pub fn add_message(
        &self,
        session_id: &SessionId,
        body: &Body,
        replaces: Option<MessageId>,
    ) -> Result<Option<MessageId>> {
        let mut connection = self.lock();
        let transaction = connection.transaction()?;
        if replaces.is_some()
            && transaction.run("DELETE FROM messages WHERE id = ?", [replaces])? == 0
        {
            return Ok(None);
        }
        let sql = "INSERT INTO messages (session_id, timestamp, waiting, body)
                   SELECT id, ?, ?, ? FROM sessions WHERE id = ?";
        let added = transaction.run(
            sql,
            params![
                clock::now_ms(),
                is_waiting(body),
                to_column(body),
                session_id
            ],
        )?;
        let id = transaction.last_insert_rowid();
        if let Body::User(UserMessage { key: Some(key), .. }) = body {
            let sql = "INSERT OR IGNORE INTO prompt_keys SELECT id, ? FROM sessions WHERE id = ?";
            transaction.run(sql, params![key, session_id])?;
        }
        transaction.commit()?;
        Ok((added > 0).then_some(id))
    }

    pub fn update_message(&self, id: MessageId, body: &Body) -> Result<()> {
        let sql = "UPDATE messages SET waiting = ?, body = ? WHERE id = ?";
        self.lock()
            .run(sql, params![is_waiting(body), to_column(body), id])
            .map(drop)
    }

    pub fn delete_message(&self, id: MessageId) -> Result<()> {
        self.lock()
            .run("DELETE FROM messages WHERE id = ?", [id])
            .map(drop)
    }

    pub fn message(&self, session_id: &SessionId, id: MessageId) -> Result<Option<Message>> {
        self.read().one(
            select_messages!("WHERE m.session_id = ? AND m.id = ?"),
            params![session_id, id],
            message,
        )
    }

    pub fn has_had_key(&self, session_id: &SessionId, key: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM prompt_keys WHERE session_id = ? AND key = ?";
        Ok(self
            .read()
            .one(sql, params![session_id, key], |_| Ok(()))?
            .is_some())
    }

    /// The latest prompt about a run.
    pub fn prompt_about(&self, session_id: &SessionId, run_id: &RunId) -> Result<Option<Message>> {
        let sql = select_messages!(
            "WHERE m.session_id = ?1 AND m.id > (SELECT message_id FROM runs WHERE id = ?2)
             AND body ->> 'aboutRun' = ?2 ORDER BY m.id DESC LIMIT 1"
        );
        self.read().one(sql, params![session_id, run_id], message)
    }

    /// Those of one role, such as `changes`, from a message on.
    pub fn messages_from(
        &self,
        session_id: &SessionId,
        first: MessageId,
        role: &str,
    ) -> Result<Vec<Message>> {
        let sql = select_messages!(
            "WHERE m.session_id = ? AND m.id >= ? AND body ->> 'role' = ? ORDER BY m.id"
        );
        self.read_long(|connection| connection.all(sql, params![session_id, first, role], message))
    }

    pub fn message_ids(&self, session_id: &SessionId) -> Result<Vec<MessageId>> {
        self.read().all(
            "SELECT id FROM messages WHERE session_id = ? ORDER BY id",
            [session_id],
            |row| row.get(0),
        )
    }

    /// The latest messages before `before`. A page of very large ones ends before its `limit`.
    pub fn messages(
        &self,
        session_id: &SessionId,
        before: Option<MessageId>,
        limit: u32,
        wanted: impl Fn(&Message) -> bool,
    ) -> Result<MessagePage> {
        let connection = self.read();
        let sql = select_messages!("WHERE m.session_id = ? AND m.id < ? ORDER BY m.id DESC");
        let mut statement = connection.prepare_cached(sql)?;
        let mut rows = statement.query(params![session_id, before.unwrap_or(MessageId::MAX)])?;
        let mut page = MessagePage::default();
        let mut bytes = 0;
        while let Some(row) = rows.next()? {
            let Some(message) = Some(message(row)?).filter(&wanted) else {
                continue;
            };
            if page.messages.len() >= limit as usize || bytes >= limits::BODY_BYTES {
                page.next = page.messages.last().map(|earliest| earliest.id);
                break;
            }
            bytes += row.get_ref(2)?.as_bytes().map_or(0, <[u8]>::len);
            page.messages.push(message);
        }
        page.messages.reverse();
        Ok(page)
    }

    /// Queued prompts, unfinished calls, open questions and offers to retry, the oldest first.
    pub fn waiting_messages(&self, session_id: &SessionId) -> Result<Vec<Message>> {
        self.read().all(
            select_messages!("WHERE m.session_id = ? AND waiting ORDER BY m.id"),
            [session_id],
            message,
        )
    }
}
