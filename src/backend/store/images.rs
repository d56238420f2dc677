//! The images of prompts in the database.

use rusqlite::params;

use super::database::{Database, Queries};
use crate::model::{error::Result, ids::SessionId, image::ImageNumber};

impl Database {
    /// They are numbered from 1 in each session. `None` if it has `limit` of them already.
    pub fn add_image(
        &self,
        session_id: &SessionId,
        bytes: &[u8],
        limit: u32,
    ) -> Result<Option<ImageNumber>> {
        let sql = "INSERT INTO images SELECT ?1, count(*) + 1, ?2 FROM images WHERE session_id = ?1
                   HAVING count(*) < ?3 RETURNING number";
        let numbers = self
            .lock()
            .all(sql, params![session_id, bytes, limit], |row| row.get(0))?;
        Ok(numbers.into_iter().next())
    }

    pub fn image_count(&self, session_id: &SessionId) -> Result<u32> {
        let sql = "SELECT count(*) FROM images WHERE session_id = ?";
        Ok(self
            .read()
            .one(sql, [session_id], |row| row.get(0))?
            .unwrap_or(0))
    }

    pub fn image(&self, session_id: &SessionId, number: ImageNumber) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT bytes FROM images WHERE session_id = ? AND number = ?";
        self.read_long(|connection| {
            connection.one(sql, params![session_id, number], |row| row.get(0))
        })
    }
}
