//! Joins lines into findings: a message with its test, its details and its stack.

mod formats;

use std::{collections::HashSet, mem};

use super::{
    Setting,
    line::start_of,
    places::{Owner, Place},
    prefix::without_prefix,
    ranking::{Finding, Kind, Ranking},
    rules::{Role, Rule, Rules},
    shapes::Novelty,
    tally::Tallier,
    words,
};
use crate::model::log::Tally;

/// No finding goes on for longer.
const BLOCK_LINES: usize = 150;
/// A diff and a code frame can stand between a message and its stack.
const LINES_TO_STACK: usize = 30;
/// How much of a line's weight is left when a test has only logged it, and for how many lines.
const LOGGED: (f32, usize) = (0.4, 3);
/// An unindented line of a shape that is this common is no longer part of a test's report.
const CHATTER: u16 = 30;
const GO_FAILURE: &str = "--- FAIL: ";
const GO_FAILURES_KEPT: usize = 1000;

pub struct Detector<'a> {
    setting: Setting<'a>,
    number: usize,
    ranking: Ranking,
    tallier: Tallier,
    open: Option<Open>,
    /// Go prints a test's output before it says that the test failed.
    failed_in_go: HashSet<String>,
    /// The file of the complaints that follow, and its line.
    heading: Option<(String, usize)>,
    traceback: Option<Traceback>,
    place_ahead: Option<Place>,
    /// The last line that said nothing by itself.
    plain: Option<(usize, String, Novelty)>,
    logged_lines: usize,
    failure_indent: usize,
    lists_failures: bool,
    build_has_ended: bool,
}

/// The latest finding, which may still grow.
struct Open {
    finding: Finding,
    indent: usize,
    next: Next,
}

/// What an open finding expects of the next line.
#[derive(PartialEq)]
enum Next {
    Anything,
    Message,
    /// Mocha gives a test's name over several lines, of which the last ends with a colon.
    RestOfName(String),
}

/// Frames that come ahead of their message.
struct Traceback {
    first: usize,
    indent: usize,
    place: Option<Place>,
}

/// The line that is being read, without any wrapper's prefix.
#[derive(Clone, Copy)]
struct Current<'a> {
    text: &'a str,
    indent: usize,
    novelty: Novelty,
}

impl<'a> Detector<'a> {
    pub fn new(setting: Setting<'a>) -> Self {
        Self {
            setting,
            number: 0,
            ranking: Ranking::default(),
            tallier: Tallier::default(),
            open: None,
            failed_in_go: HashSet::new(),
            heading: None,
            traceback: None,
            place_ahead: None,
            plain: None,
            logged_lines: 0,
            failure_indent: 0,
            lists_failures: false,
            build_has_ended: false,
        }
    }

    /// For each line, before any is read.
    pub fn preview(&mut self, line: &str) {
        if line.ends_with("s)") && self.failed_in_go.len() < GO_FAILURES_KEPT {
            let name = line
                .split_once(GO_FAILURE)
                .and_then(|(_, rest)| rest.split(' ').next());
            self.failed_in_go.extend(name.map(String::from));
        }
    }

    pub fn read(&mut self, line: &str, novelty: Novelty, rules: &Rules) {
        self.number += 1;
        let text = without_prefix(start_of(line)).trim_end();
        if text.is_empty() {
            return;
        }
        if (self.open.as_ref()).is_some_and(|open| self.number - open.finding.first > BLOCK_LINES) {
            self.close();
        }
        let line = Current {
            text,
            indent: text.len() - text.trim_start().len(),
            novelty,
        };
        let found = rules.find(text);
        let role = found.map(Rule::role);
        self.ranking
            .note(self.number, novelty, role == Some(Role::Routine));
        self.logged_lines = self.logged_lines.saturating_sub(1);
        if self.is_expected(line, role) {
            return;
        }
        match found {
            Some(_) if role == Some(Role::Frame) && !self.lacks_place() => self.extend(),
            Some(found) => self.read_known(line, &found.apply(text)),
            None => self.read_unknown(line),
        }
    }

    pub fn finish(mut self) -> (Ranking, Option<Tally>) {
        self.close();
        self.ranking.finish(self.number);
        (self.ranking, self.tallier.finish())
    }

    /// Takes a line whose meaning the lines above it have decided.
    fn is_expected(&mut self, line: Current, role: Option<Role>) -> bool {
        let text = line.text.trim_start();
        if let Some(traceback) = self
            .traceback
            .as_ref()
            .filter(|_| role != Some(Role::FrameAhead))
        {
            let is_source = line.indent > traceback.indent;
            if !is_source && role.is_none() {
                self.say(Kind::Cause, 1.0, line, text, None);
            }
            return is_source || role.is_none();
        }
        let Some(open) = &mut self.open else {
            return false;
        };
        match mem::replace(&mut open.next, Next::Anything) {
            Next::Message if matches!(role, None | Some(Role::Cause)) => {
                open.finding.reword(self.number, text, 0.75, line.novelty);
            }
            Next::RestOfName(name) if role.is_none() && line.indent > open.indent + 3 => {
                let name = format!("{name} {text}");
                match name.strip_suffix(':') {
                    Some(name) => self.tallier.name(name.trim_start()),
                    None => open.next = Next::RestOfName(name),
                }
            }
            Next::RestOfName(name) => {
                self.tallier.name(&name);
                return false;
            }
            _ => return false,
        }
        true
    }

    fn read_unknown(&mut self, line: Current) {
        let text = line.text.trim_start();
        let is_detail = self
            .open
            .as_ref()
            .is_some_and(|open| line.indent > open.indent && self.number - open.finding.last <= 2);
        // Many reports in a list have many lines in common.
        let may_be_over = !self.lists_failures || self.has_said_why();
        let is_chatter = may_be_over && line.indent == 0 && line.novelty.alike >= CHATTER;
        if self.is_in_failure() && is_chatter && text.contains(char::is_alphabetic) {
            self.close();
        }
        let alarm = words::alarm(text);
        if self.setting.may_rebuild
            && alarm == 0.0
            && line.indent == 0
            && words::tells_of_build(line.text)
        {
            self.forget_earlier_builds();
        } else if self.is_in_failure() {
            let has_words = text.contains(char::is_alphabetic);
            self.say(
                Kind::Mention,
                alarm.max(if has_words { 0.1 } else { 0.0 }),
                line,
                text,
                None,
            );
        } else if is_detail
            && self
                .open
                .as_ref()
                .is_some_and(|open| open.finding.is_sure(alarm))
        {
            self.extend();
        } else if alarm > 0.0 {
            self.say(Kind::Mention, alarm, line, text, None);
        } else {
            self.plain = Some((self.number, text.into(), line.novelty));
        }
    }

    fn is_in_failure(&self) -> bool {
        (self.open.as_ref()).is_some_and(|open| open.finding.kind == Kind::Failure)
    }

    fn lacks_place(&self) -> bool {
        let is_own = |place: &Place| place.owner == Owner::Project;
        self.open
            .as_ref()
            .is_some_and(|open| !open.finding.place.as_ref().is_some_and(is_own))
    }

    fn follows(&self, kind: Kind) -> bool {
        self.open
            .as_ref()
            .is_some_and(|open| open.finding.kind == kind && open.finding.last + 1 == self.number)
    }

    fn has_said_why(&self) -> bool {
        self.open
            .as_ref()
            .is_some_and(|open| open.finding.sureness >= 0.5)
    }

    /// In a failed test's report, the surest line becomes its message. Elsewhere each is a finding.
    fn say(
        &mut self,
        kind: Kind,
        sureness: f32,
        line: Current,
        message: &str,
        place: Option<Place>,
    ) {
        let traceback = self.traceback.take();
        let first = traceback
            .as_ref()
            .map_or(self.number, |traceback| traceback.first);
        let place = place.or(traceback.and_then(|traceback| traceback.place));
        let is_logged = self.logged_lines > 0;
        let is_outside = self
            .open
            .as_ref()
            .is_some_and(|open| line.indent + 2 <= open.indent);
        if is_outside && sureness >= 0.5 && self.has_said_why() {
            self.close();
        }
        match &mut self.open {
            Some(Open { finding, .. })
                if finding.kind == Kind::Failure && kind != Kind::Complaint =>
            {
                if sureness > finding.sureness {
                    finding.reword(self.number, message, sureness, line.novelty);
                    finding.place = place.or(finding.place.take());
                }
                finding.last = self.number;
            }
            _ => {
                let sureness = sureness * if is_logged { LOGGED.0 } else { 1.0 };
                self.begin(kind, sureness, line, message, place);
                self.open
                    .iter_mut()
                    .for_each(|open| open.finding.first = first.max(1));
            }
        }
    }

    /// What a tool says last before it gives up is often why, whatever its words.
    fn verdict(&mut self, line: Current) {
        let last = self.open.as_ref().map_or(0, |open| open.finding.last);
        let plain = self.plain.take();
        if let Some((number, text, novelty)) = plain.filter(|(number, ..)| *number > last + 3) {
            self.ranking
                .add(Finding::new(Kind::Guess, 0.4, number, &text, novelty));
        }
        self.begin(Kind::Verdict, 0.3, line, line.text, None);
    }

    fn begin(
        &mut self,
        kind: Kind,
        sureness: f32,
        line: Current,
        message: &str,
        place: Option<Place>,
    ) {
        self.close();
        self.plain = None;
        let finding = Finding::new(kind, sureness, self.number, message.trim(), line.novelty);
        self.open = Some(Open {
            finding: Finding { place, ..finding },
            indent: line.indent,
            next: Next::Anything,
        });
    }

    fn expect(&mut self, next: Next) {
        if let Some(open) = &mut self.open {
            open.next = next;
        }
    }

    /// The open finding, if this line is near enough to belong to it.
    fn within_reach(&mut self) -> Option<&mut Finding> {
        let finding = &mut self.open.as_mut()?.finding;
        let reach = match finding.kind {
            Kind::Failure => BLOCK_LINES,
            Kind::Cause | Kind::Complaint => LINES_TO_STACK,
            _ => 2,
        };
        (self.number - finding.last <= reach).then_some(finding)
    }

    fn extend(&mut self) {
        let number = self.number;
        self.within_reach()
            .into_iter()
            .for_each(|finding| finding.last = number);
    }

    fn offer(&mut self, place: Option<Place>) {
        self.extend();
        if let Some((finding, place)) = self.within_reach().zip(place)
            && place.owner
                > finding
                    .place
                    .as_ref()
                    .map_or(Owner::Library, |old| old.owner)
        {
            finding.place = Some(place);
        }
    }

    fn close(&mut self) {
        self.traceback = None;
        if let Some(open) = self.open.take() {
            self.ranking.add(open.finding);
        }
    }

    fn forget_earlier_builds(&mut self) {
        if self.setting.may_rebuild {
            self.open = None;
            self.ranking = Ranking::default();
            self.lists_failures = false;
            self.ranking.has_rebuilt = true;
            self.tallier = Tallier::default();
        }
    }
}
