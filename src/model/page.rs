//! The app's pages, and the path of each.

use super::ids::{ProjectId, SessionId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Page {
    Home,
    Chat(SessionId),
    History,
    ActionSettings,
    AgentSettings,
    ProjectSettings(ProjectId),
}

const SESSIONS: &str = "/sessions/";
const PROJECTS: &str = "/settings/projects/";

impl Page {
    /// It leads to `ActionSettings`.
    pub const SETTINGS: &str = "/settings";

    pub fn path(&self) -> String {
        match self {
            Self::Home => "/".into(),
            Self::Chat(id) => format!("{SESSIONS}{id}"),
            Self::ProjectSettings(id) => format!("{PROJECTS}{id}"),
            Self::History => "/history".into(),
            Self::ActionSettings => "/settings/quick-actions".into(),
            Self::AgentSettings => "/settings/agent".into(),
        }
    }

    pub fn at(path: &str) -> Option<Self> {
        let path = path
            .strip_suffix('/')
            .filter(|rest| !rest.is_empty())
            .unwrap_or(path);
        let id_after = |prefix| {
            path.strip_prefix(prefix)
                .filter(|id: &&str| !id.is_empty() && !id.contains('/'))
        };
        let fixed = [
            Self::Home,
            Self::History,
            Self::ActionSettings,
            Self::AgentSettings,
        ];
        (fixed.into_iter().find(|page| page.path() == path))
            .or_else(|| Some(Self::Chat(id_after(SESSIONS)?.into())))
            .or_else(|| Some(Self::ProjectSettings(id_after(PROJECTS)?.into())))
    }

    /// Whether `MINIMAL_UI` leaves it open.
    pub fn is_for_chat(&self) -> bool {
        matches!(self, Self::Home | Self::Chat(_))
    }

    pub fn is_settings(&self) -> bool {
        matches!(
            self,
            Self::ActionSettings | Self::AgentSettings | Self::ProjectSettings(_)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_is_found_at_its_path_and_nothing_is_below_it() {
        let chat = Page::Chat("abc".into());
        assert_eq!(Page::at("/history/"), Some(Page::History));
        assert_eq!(Page::at(&chat.path()), Some(chat));
        assert_eq!(
            ["/sessions/", "/sessions/abc/x", "/history/x"].map(Page::at),
            [None, None, None]
        );
    }
}
