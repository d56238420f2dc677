//! The recipes of a justfile that are public and need no arguments.

use std::sync::LazyLock;

use regex::Regex;

use super::task::Task;

/// A name, then only parameters that have a default or take any number of values, then the colon.
static RECIPE: LazyLock<Regex> = LazyLock::new(|| {
    let optional = r#"\*\$?[\w-]+|[+*]?\$?[\w-]+\s*=\s*(?:"[^"]*"|'[^']*'|`[^`]*`|\(.*\)|[\w-]+)"#;
    Regex::new(&format!(
        r"^@?([A-Za-z][\w-]*)(?:\s+(?:{optional}))*\s*:(?:$|[^=])"
    ))
    .expect("the pattern is valid")
});

pub fn tasks(text: &str) -> Vec<Task> {
    let lines: Vec<_> = text.lines().collect();
    let recipes = lines.iter().enumerate().filter_map(|(index, line)| {
        let name = RECIPE.captures(line)?.get(1)?.as_str();
        let attributes: Vec<_> = lines[..index]
            .iter()
            .rev()
            .take_while(|line| line.starts_with('['))
            .collect();
        let body = lines[index + 1..]
            .iter()
            .take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
        let steps = body.map(|line| line.trim().trim_start_matches('@'));
        let script = steps
            .filter(|step| !step.is_empty() && !step.starts_with('#'))
            .collect::<Vec<_>>()
            .join("\n");
        let only_lists = script.contains("--list") && name == "default";
        if only_lists || attributes.into_iter().any(|line| rules_out(line)) {
            return None;
        }
        let needs = line.rsplit(':').next()?.split([' ', '(', ')']);
        Some(
            Task::run_by("just", name)?
                .with_script(&script)
                .needing(needs),
        )
    });
    recipes.collect()
}

/// A recipe that asks for confirmation would find nobody to answer.
fn rules_out(attributes: &str) -> bool {
    let mut names = attributes.split(['[', ']', ',', '(']).map(str::trim);
    attributes.trim_end() == "[windows]" || names.any(|name| name == "private" || name == "confirm")
}
