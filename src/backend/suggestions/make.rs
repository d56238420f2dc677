//! The targets of a Makefile that are commands, not files.

use std::collections::{HashMap, HashSet};

use super::task::Task;

pub fn tasks(text: &str) -> Vec<Task> {
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let lines = without_definitions(&text);
    let rules: Vec<_> = lines
        .iter()
        .enumerate()
        .filter_map(|(index, line)| Some((index, rule(line)?)))
        .collect();
    let phony: HashSet<_> = rules
        .iter()
        .filter(|(_, (targets, _))| targets.trim() == ".PHONY")
        .flat_map(|(_, (_, prerequisites))| prerequisites.split_whitespace())
        .collect();

    // A target can have several rules, of which one has the recipe.
    let mut names = Vec::new();
    let mut targets = HashMap::<_, (String, Vec<_>)>::new();
    for (index, (named, prerequisites)) in rules {
        // A rule can name any number of targets, and each gets a copy of the recipe.
        for name in named
            .split_whitespace()
            .filter(|name| is_command(name, &phony))
            .take(super::MAX_PER_SOURCE)
        {
            let (script, needs) = targets.entry(name).or_insert_with(|| {
                names.push(name);
                Default::default()
            });
            if script.is_empty() {
                *script = recipe(&lines[index..]);
            }
            needs.extend(prerequisites.split_whitespace().take(100));
        }
    }
    let task = |name| {
        let (script, needs) = targets.remove(name)?;
        Some(
            Task::run_by("make", name)?
                .with_script(&script)
                .needing(needs.into_iter()),
        )
    };
    names.into_iter().filter_map(task).collect()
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
    let is_word = name
        .chars()
        .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '_');
    let is_helper = name == "FORCE" || !name.starts_with(char::is_alphanumeric);
    !is_helper && !name.contains('%') && (is_word || phony.contains(name))
}

/// `lines` begin with the rule, which may have a step after a semicolon.
fn recipe(lines: &[&str]) -> String {
    let is_conditional = |line: &str| {
        ["ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"]
            .contains(&line.split_whitespace().next().unwrap_or_default())
            && !line.starts_with('\t')
    };
    let inline = lines[0]
        .split('#')
        .next()
        .and_then(|code| Some(code.split_once(';')?.1));
    let following = lines[1..]
        .iter()
        .copied()
        .filter(|line| !is_conditional(line));
    let body = following.take_while(|line| line.is_empty() || line.starts_with(['\t', '#']));
    let steps = inline
        .into_iter()
        .chain(body)
        .map(|line| line.trim().trim_start_matches(['@', '-', '+']));
    steps
        .filter(|step| !step.is_empty() && !step.starts_with('#'))
        .collect::<Vec<_>>()
        .join("\n")
}
