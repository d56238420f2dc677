//! A block of shell in an agent's reply.

/// A block that shows a session has its commands after a `$`, and their output between them.
pub fn commands_in(block: &str) -> String {
    let block = block.trim();
    if !block.starts_with("$ ") {
        return block.to_owned();
    }
    let mut commands: Vec<&str> = Vec::new();
    let mut document_end = None;
    let mut follows_command = false;
    for line in block.lines() {
        let continued = line.strip_prefix("> ").filter(|_| follows_command);
        let is_unfinished =
            follows_command && commands.last().is_some_and(|last| last.ends_with('\\'));
        let command = if document_end.is_some() || is_unfinished {
            continued.or(Some(line))
        } else {
            continued.or(line.strip_prefix("$ "))
        };
        follows_command = command.is_some();
        document_end = match (document_end, command) {
            (Some(end), _) => (command.map(str::trim) != Some(end)).then_some(end),
            (None, command) => command.and_then(end_of_here_document),
        };
        commands.extend(command);
    }
    commands.join("\n")
}

fn end_of_here_document(command: &str) -> Option<&str> {
    let (_, rest) = command
        .split_once("<<")
        .filter(|(_, rest)| !rest.starts_with('<'))?;
    let word = rest.trim_start_matches('-').split_whitespace().next()?;
    Some(word.trim_matches(['"', '\'', '\\']))
}

#[cfg(test)]
mod tests {
    use super::commands_in;

    #[test]
    fn a_session_gives_its_commands_whole_and_none_of_their_output() {
        assert_eq!(
            commands_in(
                "$ cat > f <<'END'\n$ text\nEND\n$ for i in 1; do\n> echo \\\n $i\n> done\n1\n> output\n"
            ),
            "cat > f <<'END'\n$ text\nEND\nfor i in 1; do\necho \\\n $i\ndone"
        );
        assert_eq!(commands_in("ls\n> out\n"), "ls\n> out");
    }
}
