//! The two kinds of entry that are kept in list files.

use super::listing::{Listed, unknown_field};
use crate::backend::text::expand_home;
use crate::model::{
    action::Action,
    action_fields,
    error::{Code, Result},
    fields::{Fields, Reader},
    ids::{ActionId, ProjectId},
    limits,
    project::Project,
    wording,
};

impl Listed for Action {
    type Id = ActionId;
    const FILE_INVALID: Code = Code::ActionsFileInvalid;
    const KEYS: &[&str] = action_fields::KEYS;

    fn read(fields: &Fields) -> Result<Self> {
        Self::from_fields(
            Reader::new(fields, Code::InvalidAction).id()?.into(),
            fields,
        )
    }

    fn id(&self) -> &Self::Id {
        &self.id
    }

    fn remarks(&self, fields: &Fields) -> Vec<String> {
        let in_inputs = self
            .inputs
            .iter()
            .flat_map(|input| input.unknown.keys())
            .map(|key| unknown_field(key));
        self.command()
            .and_then(|_| action_fields::timeout_remark(fields))
            .into_iter()
            .chain(in_inputs)
            .collect()
    }
}

impl Listed for Project {
    type Id = ProjectId;
    const FILE_INVALID: Code = Code::ProjectsFileInvalid;
    const KEYS: &[&str] = &["id", "name", "path", "createdAt", "setup"];

    fn read(fields: &Fields) -> Result<Self> {
        let fields = Reader::new(fields, Code::NotADirectory);
        let path = fields.read("path", "a full path, such as /home/me/app", |path| {
            Some(expand_home(path.as_str()?)).filter(|path| path.is_absolute())
        })?;
        let path = path.ok_or_else(|| {
            Code::NotADirectory
                .because("It has no \"path\".")
                .at("path")
        })?;
        let setup = fields
            .refusing_with(Code::InvalidBody)
            .text("setup")?
            .filter(|line| !line.trim().is_empty());
        let folder_name = || {
            wording::shorten(
                &path
                    .file_name()
                    .unwrap_or(path.as_os_str())
                    .to_string_lossy(),
                limits::NAME_CHARS,
            )
        };
        Ok(Self {
            id: fields.id()?.into(),
            name: if fields.get("name").is_some() {
                fields.name()?
            } else {
                folder_name()
            },
            path: path.to_string_lossy().into_owned(),
            created_at: fields.label("createdAt")?,
            setup: setup
                .map(|line| action_fields::shell_text("setup", line))
                .transpose()?,
        })
    }

    fn id(&self) -> &Self::Id {
        &self.id
    }
}
