//! Projects, sessions and the choice of agent.

use leptos::{prelude::*, server_fn::codec::Json};

use super::tracked::Tracked;
#[cfg(feature = "ssr")]
use super::{service, unlocked};
use crate::model::{
    error::Error,
    fields::Fields,
    ids::{ProjectId, SessionId},
    project::{Environment, Folder, Project, SetupOffer},
    session::{AgentSetting, Session, Tested},
};

#[server(prefix = "/rpc", endpoint = "browse_folder", input = Json)]
pub async fn browse_folder(path: Option<String>) -> Result<Folder, Error> {
    service().complete_folder(path.as_deref())
}

#[server(prefix = "/rpc", endpoint = "create_project", input = Json, client = Tracked)]
pub async fn create_project(name: Option<String>, path: String) -> Result<Project, Error> {
    service().create_project(name.as_deref(), &path)
}

#[server(prefix = "/rpc", endpoint = "update_project", input = Json, client = Tracked)]
pub async fn update_project(id: ProjectId, patch: Fields) -> Result<Project, Error> {
    unlocked()?.projects.update(&id, &patch)
}

#[server(prefix = "/rpc", endpoint = "read_environment", input = Json)]
pub async fn read_environment(id: ProjectId) -> Result<Environment, Error> {
    unlocked()?.environments.describe(&id).await
}

#[server(prefix = "/rpc", endpoint = "accept_setup", input = Json, client = Tracked)]
pub async fn accept_setup(id: ProjectId, offer: SetupOffer) -> Result<(), Error> {
    unlocked()?.environments.accept(&id, &offer).await
}

#[server(prefix = "/rpc", endpoint = "reload_environment", input = Json)]
pub async fn reload_environment(id: ProjectId) -> Result<Environment, Error> {
    unlocked()?.environments.reload(&id).await
}

#[server(prefix = "/rpc", endpoint = "delete_project", input = Json)]
pub async fn delete_project(id: ProjectId) -> Result<(), Error> {
    unlocked()?.deletion.delete_project(&id)
}

#[server(prefix = "/rpc", endpoint = "latest_session", input = Json)]
pub async fn latest_session(project_id: Option<ProjectId>) -> Result<Option<Session>, Error> {
    service().latest_session(project_id.as_ref())
}

#[server(prefix = "/rpc", endpoint = "search_sessions", input = Json)]
pub async fn search_sessions(search: String) -> Result<Vec<Session>, Error> {
    service().sessions(None, Some(&search))
}

#[server(prefix = "/rpc", endpoint = "create_session", input = Json, client = Tracked)]
pub async fn create_session(project_id: ProjectId) -> Result<Session, Error> {
    service().create_session(&project_id, None)
}

#[server(prefix = "/rpc", endpoint = "rename_session", input = Json, client = Tracked)]
pub async fn rename_session(id: SessionId, name: String) -> Result<Session, Error> {
    service().update_session(&id, Some(&name), None)
}

#[server(prefix = "/rpc", endpoint = "delete_session", input = Json)]
pub async fn delete_session(id: SessionId) -> Result<(), Error> {
    service().delete_session(&id)
}

#[server(prefix = "/rpc", endpoint = "read_agent_setting", input = Json)]
pub async fn read_agent_setting() -> Result<AgentSetting, Error> {
    Ok(unlocked()?.agents.setting().await)
}

#[server(prefix = "/rpc", endpoint = "set_agent", input = Json)]
pub async fn set_agent(command: Option<String>) -> Result<(), Error> {
    unlocked()?.agents.choose(command.as_deref())
}

#[server(prefix = "/rpc", endpoint = "test_agent", input = Json)]
pub async fn test_agent(command: String) -> Result<Tested, Error> {
    unlocked()?.agents.test(&command).await
}
