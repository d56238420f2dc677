//! Finds errors and warnings in a stream of lines, for the digest and the list of diagnostics
//! alike.

use std::mem;

use super::line::start_of;
use super::rules::{self, Match, Role};

/// From the most important to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Cause,
    Verdict,
    Mention,
    Warning,
}

pub struct Finding {
    pub kind: Kind,
    pub location: Option<String>,
    pub message: String,
    /// Whether only the latest heading names its file.
    pub under_heading: bool,
}

pub enum Clue {
    Finding(Finding),
    /// The location of the latest finding.
    Place(String),
    Heading,
}

/// The rules look at one line. This keeps the state for what depends on earlier lines.
#[derive(Default)]
pub struct Detector {
    heading: Option<String>,
    next_place: Option<String>,
    after_panic: bool,
    in_traceback: bool,
    in_explanation: bool,
}

impl Detector {
    pub fn read(&mut self, line: &str) -> Option<Clue> {
        let line = start_of(line);
        let was_explaining = mem::take(&mut self.in_explanation);
        if mem::take(&mut self.after_panic) && !line.is_empty() {
            return Some(self.finding(Kind::Cause, None, line, false));
        }
        if self.in_traceback && !line.starts_with(' ') {
            self.in_traceback = false;
            if line.starts_with(char::is_alphabetic) {
                return Some(self.finding(Kind::Cause, None, line, false));
            }
            self.next_place = None;
        }

        let Match {
            role,
            file,
            position,
            message,
        } = rules::apply(line)?;
        let under_heading = file.is_none() && position.is_some();
        let location = file
            .or(self.heading.as_deref())
            .zip(position)
            .map(|(file, at)| [file, &at].join(":"));
        let kind = match role {
            Role::Cause => Kind::Cause,
            Role::Verdict => Kind::Verdict,
            Role::Mention => Kind::Mention,
            Role::Warning => Kind::Warning,
            Role::Explanation => {
                self.in_explanation = true;
                (!was_explaining).then_some(Kind::Cause)?
            }
            Role::PlaceOfPrevious => return location.map(Clue::Place),
            Role::PlaceOfNext | Role::Panic | Role::Frame => {
                self.after_panic = role == Role::Panic;
                self.in_traceback = role == Role::Frame;
                self.next_place = location;
                return None;
            }
            Role::Heading => {
                self.heading = file.map(str::to_owned);
                return Some(Clue::Heading);
            }
            Role::Harmless => return None,
        };
        // A traceback quotes source code, which may say anything.
        (!self.in_traceback).then(|| self.finding(kind, location, message, under_heading))
    }

    fn finding(
        &mut self,
        kind: Kind,
        location: Option<String>,
        message: &str,
        under_heading: bool,
    ) -> Clue {
        let announced = self.next_place.take_if(|_| kind == Kind::Cause);
        Clue::Finding(Finding {
            kind,
            location: location.or(announced),
            message: message.to_owned(),
            under_heading,
        })
    }
}
