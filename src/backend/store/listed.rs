//! The two kinds of entry that are kept in list files.

use std::path::{Path, PathBuf};

use super::listing::Listed;
use crate::model::{
    action::Action,
    action_fields,
    error::{Code, Result},
    fields::{Fields, Reader},
    limits,
    project::Project,
    wording,
};

impl Listed for Action {
    const FILE_INVALID: Code = Code::ActionsFileInvalid;
    const KEYS: &[&str] = action_fields::KEYS;

    fn read(fields: &Fields) -> Result<Self> {
        Self::from_fields(Reader::new(fields, Code::InvalidAction).id()?, fields)
    }

    fn id(&self) -> &str {
        &self.id
    }

    fn remarks(&self, fields: &Fields) -> Option<String> {
        self.command()?;
        let typed = action_fields::typed_timeout(Reader::new(fields, Code::InvalidAction)).ok()??;
        (typed > limits::TIMEOUT_MS.into())
            .then(|| format!("Its timeout is lowered to {} ms.", wording::number(limits::TIMEOUT_MS)))
    }
}

impl Listed for Project {
    const FILE_INVALID: Code = Code::ProjectsFileInvalid;
    const KEYS: &[&str] = &["id", "name", "path", "createdAt"];

    fn read(fields: &Fields) -> Result<Self> {
        let fields = Reader::new(fields, Code::NotADirectory);
        let path = fields.read("path", "a full path, such as /home/me/app", |path| {
            Some(expand_home(path.as_str()?)).filter(|path| path.is_absolute())
        })?;
        let path = path.ok_or_else(|| Code::NotADirectory.because("It has no \"path\".").at("path"))?;
        let folder_name = || {
            wording::shorten(
                &path.file_name().unwrap_or(path.as_os_str()).to_string_lossy(),
                limits::NAME_CHARS,
            )
        };
        Ok(Self {
            id: fields.id()?,
            name: if fields.get("name").is_some() { fields.name()? } else { folder_name() },
            path: path.to_string_lossy().into_owned(),
            created_at: fields.label("createdAt")?,
        })
    }

    fn id(&self) -> &str {
        &self.id
    }
}

pub fn expand_home(path: &str) -> PathBuf {
    let path = Path::new(path.trim());
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest).components().collect(),
        _ => path.to_owned(),
    }
}
