//! Makes a line fit to go to an agent.

use std::{borrow::Cow, cmp::Reverse};

use crate::backend::{runner::is_secret, service::Service};

pub struct Mask(Vec<(String, String)>);

impl Service {
    pub(in crate::backend::service) async fn mask(&self, project_id: &str) -> Mask {
        let folder = self.project(project_id).map(|project| project.path).unwrap_or_default();
        let mut variables = self.shells.passed_through(folder.as_ref()).await;
        variables.extend(self.secrets.lock().iter().cloned());
        let mut rules = Vec::new();
        for (name, value) in &variables {
            // Masking `CI=1` or `NODE_ENV=test` would garble the log and hide nothing.
            let shortest = if is_secret(name) { 4 } else { 8 };
            let lines = value.lines().map(str::trim).filter(|line| line.len() >= shortest);
            rules.extend(lines.map(|line| (line.to_owned(), format!("[masked {name}]"))));
        }
        // The longest first, as one secret may hold another.
        rules.sort_by_key(|(secret, _)| Reverse(secret.len()));
        // Output must not be able to end the element that marks it as output.
        rules.push(("</command-run".into(), "<\\/command-run".into()));
        Mask(rules)
    }
}

impl Mask {
    pub fn apply<'a>(&self, line: &'a str) -> Cow<'a, str> {
        let mut line = Cow::Borrowed(line);
        for (secret, stand_in) in &self.0 {
            if line.contains(secret.as_str()) {
                line = line.replace(secret.as_str(), stand_in).into();
            }
        }
        line
    }
}
