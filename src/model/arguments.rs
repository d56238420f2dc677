//! How a command takes the arguments that are given with one run. They are always bash's own `$1`,
//! `$2` and so on, and never part of its text.

use super::{
    error::{Code, Result},
    limits, wording,
};

const KEYWORDS: [&str; 10] = [
    "if", "for", "while", "until", "case", "select", "function", "coproc", "{", "[[",
];

/// The command as it must be written to get `arguments`.
pub fn command_taking(command: &str, arguments: &[String]) -> Result<String> {
    let refuse = |why: &str| Err(Code::InvalidInput.because(why).at("arguments"));
    if arguments.is_empty() {
        return Ok(command.to_owned());
    }
    if arguments
        .iter()
        .map(|argument| argument.len() + 1)
        .sum::<usize>()
        > limits::ARGUMENTS_BYTES
    {
        return refuse(&format!(
            "The arguments are longer than {} bytes.",
            wording::number(limits::ARGUMENTS_BYTES)
        ));
    }
    if arguments.iter().any(|argument| argument.contains('\0')) {
        return refuse("An argument cannot hold a NUL character.");
    }
    let command = command.trim();
    let Reading {
        uses_arguments,
        is_compound,
        end,
    } = read(command);
    let mut words = command[..end]
        .split_whitespace()
        .skip_while(|word| word.contains('='));
    if uses_arguments {
        Ok(command.to_owned())
    } else if is_compound
        || words
            .next()
            .is_none_or(|program| KEYWORDS.contains(&program))
    {
        refuse(
            "It is not one simple command, so it is not clear where the arguments go. Write \"$@\" there.",
        )
    } else {
        Ok(format!("{} \"$@\"{}", &command[..end], &command[end..]))
    }
}

#[derive(Default)]
struct Reading {
    uses_arguments: bool,
    is_compound: bool,
    /// Where its last word ends.
    end: usize,
}

fn read(command: &str) -> Reading {
    let mut reading = Reading::default();
    // What would close each quote and substitution that is open.
    let mut open = Vec::new();
    let mut has_ended_line = false;
    let mut chars = command.char_indices().peekable();
    while let Some((at, char)) = chars.next() {
        let (before, after) = (&command[..at], &command[at + char.len_utf8()..]);
        match (open.last().copied(), char) {
            (Some(closing), _) if closing == char => _ = open.pop(),
            (Some('\''), _) => {}
            (_, '\\') => _ = chars.next(),
            (_, '$') => {
                let name = after.strip_prefix('{').unwrap_or(after);
                reading.uses_arguments |= name.starts_with(|c| matches!(c, '@' | '*' | '1'..='9'))
                    || after.starts_with('#');
            }
            (_, '(') if before.ends_with(['$', '<', '>']) => open.push(')'),
            (_, '`' | '"') => open.push(char),
            (Some('"'), _) => {}
            (_, '\'') => open.push(char),
            (Some(_), '(') => open.push(')'),
            (None, '#') if before.is_empty() || before.ends_with(char::is_whitespace) => {
                while chars.next_if(|&(_, next)| next != '\n').is_some() {}
                continue;
            }
            (None, '&') if before.ends_with(['>', '<']) || after.starts_with('>') => {}
            (None, ';' | '&' | '|' | '(') => reading.is_compound = true,
            (None, _) if char.is_whitespace() => {
                has_ended_line |= char == '\n' && reading.end > 0;
                continue;
            }
            _ => {}
        }
        reading.is_compound |= has_ended_line;
        reading.end = chars.peek().map_or(command.len(), |&(next, _)| next);
    }
    reading.is_compound |= !open.is_empty();
    reading
}

#[cfg(test)]
mod tests {
    use super::*;

    fn taking(command: &str) -> Option<String> {
        command_taking(command, &["a".into()]).ok()
    }

    #[test]
    fn they_are_appended_to_one_simple_command() {
        for command in [
            "pytest",
            "CI=1 npm test --",
            "pytest -k 'a; b' \"c | d\" 2>&1",
            "awk '{print $1}'",
            "pytest $(git ls-files | grep test) \\\n -q",
            "# the tests\npytest",
        ] {
            assert_eq!(taking(command), Some(format!("{command} \"$@\"")));
        }
        assert_eq!(
            taking("pytest # not $1\n").as_deref(),
            Some("pytest \"$@\" # not $1")
        );
    }

    #[test]
    fn a_command_that_uses_them_stays_as_it_is() {
        for command in [
            "cd a && pytest \"$@\"",
            "echo ${1:-all}",
            "echo \"it's $1\"",
            "echo $#",
        ] {
            assert_eq!(taking(command).as_deref(), Some(command));
        }
    }

    #[test]
    fn any_other_is_refused() {
        for command in [
            "a && b",
            "a | b",
            "a; b",
            "a\nb",
            "a &",
            "(a)",
            "[[ a ]]",
            "A=1",
            "cat <<E\na\nE",
            "a 'b",
        ] {
            assert_eq!(taking(command), None, "{command}");
        }
    }
}
