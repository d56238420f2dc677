//! What a line in a known format does to the findings.

use std::mem;

use super::{Current, Detector, LOGGED, Next, Open, Traceback};
use crate::backend::digest::{
    places::{Owner, Place},
    ranking::Kind,
    rules::{Match, Role},
    words,
};

/// A message has the values that a test compared, or a place ahead, within this many lines.
const NEAR_LINES: usize = 4;

impl Detector<'_> {
    pub(super) fn read_known(&mut self, line: Current, found: &Match) {
        let heading = self.heading.as_ref().map(|(file, _)| file.as_str());
        let place = Place::of(found, line.text, heading, self.setting.folder, self.number);
        let message = found.message;
        let begins_build = matches!(found.role, Role::Routine | Role::Verdict);
        if found.role == Role::Rebuild || begins_build && mem::take(&mut self.build_has_ended) {
            self.forget_earlier_builds();
        }
        match found.role {
            Role::BuildEnd => self.build_has_ended = true,
            Role::Quote => self.extend(),
            Role::Value => self.read_value(line, message),
            Role::Logged => {
                self.close();
                self.logged_lines = LOGGED.1 + 1;
            }
            Role::TestStart if self.failed_in_go.contains(message) => {
                self.begin(Kind::Failure, 0.0, line, message, None);
            }
            Role::Failure => {
                // Node names a suite after its tests, and further to the left.
                let follows_deeper =
                    mem::replace(&mut self.failure_indent, line.indent) > line.indent;
                if !(follows_deeper && line.text.trim_start().starts_with(['n', '✖'])) {
                    self.tallier.name(message);
                }
                self.begin(Kind::Failure, 0.0, line, line.text, place);
            }
            Role::Numbered if self.lists_failures => self.read_numbered_failure(line, message),
            Role::Numbered => self.read_unknown(line),
            Role::FailedName => {
                self.tallier.name(message);
                self.verdict(line);
            }
            Role::Listing => {
                self.close();
                self.lists_failures = true;
            }
            Role::Counts => self.read_counts(line),
            Role::Routine | Role::Rebuild | Role::TestStart => self.close(),
            Role::Verdict => self.verdict(line),
            Role::Broken => {
                self.ranking.is_broken = true;
                self.verdict(line);
            }
            Role::PlaceAhead => self.place_ahead = place,
            // Pytest marks each line of a message.
            Role::Cause if line.text.starts_with("E  ") && self.follows(Kind::Cause) => {
                self.extend()
            }
            Role::Cause => {
                let ahead = self.place_ahead.take().filter(|place| {
                    self.number - place.seen_at <= NEAR_LINES && place.owner > Owner::Library
                });
                self.say(Kind::Cause, 0.9, line, message, place.or(ahead));
            }
            Role::Complaint => {
                self.say(Kind::Complaint, 1.0, line, message, place);
                let heading = self
                    .heading
                    .as_ref()
                    .filter(|_| found.file.is_none() && found.position.is_some());
                if let Some((open, (_, number))) = self.open.as_mut().zip(heading) {
                    open.finding.heading = Some(*number);
                }
            }
            Role::TestLog => {
                let sureness = 0.8 + words::alarm(message) / 10.0;
                let sureness = if self.is_in_failure() { sureness } else { 0.25 };
                self.say(Kind::Mention, sureness, line, message, place);
            }
            Role::Remark => self.say(
                Kind::Mention,
                words::alarm(message).max(0.5),
                line,
                message,
                place,
            ),
            Role::Announcement => {
                if !self.is_in_failure() {
                    self.begin(Kind::Failure, 0.0, line, message, None);
                }
                self.offer(place);
                self.expect(Next::Message);
            }
            Role::Warning if self.is_in_failure() => self.extend(),
            Role::Warning => self.begin(Kind::Warning, 1.0, line, message, place),
            Role::Frame => self.offer(place),
            Role::FrameAhead => self.read_frame_ahead(line, place),
            Role::Heading => self.heading = found.file.map(|file| (file.into(), self.number)),
        }
    }

    fn read_counts(&mut self, line: Current) {
        if self.tallier.count(line.text) {
            self.lists_failures = true;
            self.ranking.is_broken = true;
            return self.verdict(line);
        }
        self.close();
        // Node counts the tests that passed on a line ahead of those that failed.
        if !line.text.contains(" pass ") {
            self.forget_earlier_builds();
        }
    }

    fn read_value(&mut self, line: Current, value: &str) {
        let open = self.open.as_mut();
        match open.filter(|open| self.number - open.finding.line <= NEAR_LINES) {
            Some(Open { finding, .. }) if finding.sureness > 0.5 => {
                finding.message.extend([" · ", value]);
                finding.last = self.number;
            }
            _ => self.read_unknown(line),
        }
    }

    fn read_numbered_failure(&mut self, line: Current, name: &str) {
        self.begin(Kind::Failure, 0.0, line, line.text, None);
        let is_only_a_number = line.text.ends_with(')') && name == line.text.trim();
        let name = if is_only_a_number { "" } else { name };
        if line.text.ends_with(':') {
            self.tallier.name(name);
        } else {
            self.expect(Next::RestOfName(name.into()));
        }
    }

    /// The innermost of the project's own frames is kept.
    fn read_frame_ahead(&mut self, line: Current, place: Option<Place>) {
        let traceback = self.traceback.get_or_insert(Traceback {
            first: self.number - 1,
            indent: line.indent,
            place: None,
        });
        let owner = |place: &Option<Place>| place.as_ref().map(|place| place.owner);
        if owner(&place) >= owner(&traceback.place) {
            traceback.place = place;
        }
    }
}
