//! The targets of a Makefile that are commands, not files.

use std::collections::HashSet;

use super::task::Task;

pub fn tasks(text: &str) -> Vec<Task> {
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let lines = without_definitions(&text);
    let rules: Vec<_> =
        lines.iter().enumerate().filter_map(|(index, line)| Some((index, rule(line)?))).collect();
    let phony: HashSet<_> = rules
        .iter()
        .filter(|(_, (targets, _))| targets.trim() == ".PHONY")
        .flat_map(|(_, (_, prerequisites))| prerequisites.split_whitespace())
        .collect();

    let (mut tasks, mut seen) = (Vec::new(), HashSet::new());
    for (index, (targets, prerequisites)) in rules {
        let names = targets.split_whitespace().filter(|name| is_command(name, &phony) && seen.insert(*name));
        // A rule can name any number of targets, and each gets a copy of the recipe.
        for name in names.take(super::MAX_PER_SOURCE) {
            tasks.extend(Task::run_by("make", name).map(|task| {
                task.with_script(&recipe(&lines[index + 1..]))
                    .needing(prerequisites.split_whitespace().take(100))
            }));
        }
    }
    tasks
}

/// The lines outside `define` blocks, whose text only looks like rules.
fn without_definitions(text: &str) -> Vec<&str> {
    let mut defining = false;
    let outside = text.lines().filter(|line| {
        defining = line.starts_with("define ") || (defining && !line.starts_with("endef"));
        !defining
    });
    outside.collect()
}

/// The targets and prerequisites, if the line is a rule and not an assignment.
fn rule(line: &str) -> Option<(&str, &str)> {
    let code = line.split(['#', ';']).next()?;
    let (targets, prerequisites) = code.split_once(':')?;
    let is_rule = !line.starts_with('\t') && !code.contains('=') && !targets.contains(['$', '(']);
    is_rule.then_some((targets, prerequisites))
}

/// Not every Makefile declares its commands as phony, so a plain word counts too.
fn is_command(name: &str, phony: &HashSet<&str>) -> bool {
    let is_word = name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '_');
    let is_helper = name == "FORCE" || !name.starts_with(char::is_alphanumeric);
    !is_helper && !name.contains('%') && (is_word || phony.contains(name))
}

fn recipe(following: &[&str]) -> String {
    let body = following.iter().take_while(|line| line.is_empty() || line.starts_with(['\t', '#']));
    let steps = body.map(|line| line.trim().trim_start_matches(['@', '-', '+']));
    steps.filter(|step| !step.is_empty() && !step.starts_with('#')).collect::<Vec<_>>().join("\n")
}
