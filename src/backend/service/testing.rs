//! The parts on a data folder of their own, for their tests.

use std::path::PathBuf;

use clap::{Args, Command, FromArgMatches};
use serde_json::Value;
use tempfile::TempDir;

use super::{access::Access, parts::Parts};
use crate::{
    backend::config::Config,
    model::{action::Action, fields::Fields, ids::SessionId, project::Project},
};

pub struct Fixture {
    pub parts: Parts,
    pub project: Project,
    pub session_id: SessionId,
    root: TempDir,
}

impl Fixture {
    /// Its workspace is the folder `work`, which holds the project `app`.
    pub fn new(access: Access) -> Self {
        let root = TempDir::new().unwrap();
        let path = |name| root.path().join(name).to_string_lossy().into_owned();
        std::fs::create_dir_all(path("work/app")).unwrap();
        let arguments = [
            "test",
            "--data-dir",
            &path("data"),
            "--workspace-path",
            &path("work"),
        ];
        let matches = Config::augment_args(Command::new("test")).get_matches_from(arguments);
        let parts = Parts::open(&Config::from_arg_matches(&matches).unwrap(), access).unwrap();
        let project = parts.projects.create(None, &path("work/app")).unwrap();
        let session_id = parts.sessions.create(&project.id, None).unwrap().session_id;
        Self {
            parts,
            project,
            session_id,
            root,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn action(&self, action: Value) -> Action {
        self.parts.toolbox.create(&fields(action)).unwrap()
    }
}

pub fn fields(object: Value) -> Fields {
    serde_json::from_value(object).unwrap()
}
