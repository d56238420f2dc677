//! How the model's values are written in columns.

use rusqlite::{
    Row, ToSql,
    types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, Type, ValueRef},
};
use serde::{Serialize, de::DeserializeOwned};

use super::run_record::RunRecord;
use crate::model::{
    ids::{ActionId, ProjectId, RunId, SessionId},
    outcome::Status,
    run::Run,
};

macro_rules! as_text {
    ($($id:ident),*) => {$(
        impl ToSql for $id {
            fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                Ok(self.as_str().into())
            }
        }

        impl FromSql for $id {
            fn column_result(value: ValueRef) -> FromSqlResult<Self> {
                value.as_str().map(Self::from)
            }
        }
    )*};
}

as_text!(ActionId, ProjectId, RunId, SessionId);

impl ToSql for Status {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(self.key().into())
    }
}

impl FromSql for Status {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        Self::with_key(value.as_str()?).ok_or(FromSqlError::InvalidType)
    }
}

pub(super) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the model has only string keys")
}

pub(super) fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into())
    })
}

pub(super) fn to_record(run: &Run) -> String {
    to_json(&RunRecord::from(run.clone()))
}

pub(super) fn from_record(row: &Row, column: usize) -> rusqlite::Result<Run> {
    from_json::<RunRecord>(row, column).map(Run::from)
}
