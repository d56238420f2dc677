//! What part of a run's output the person is looking at.

use leptos::{html, prelude::*};

use crate::{
    model::{
        ids::RunId,
        live::Entry,
        log::{LogPage, LogQuery, Stream, Target, Window},
        run::Run,
    },
    rpc,
    ui::{kit::use_last_answer, state::Connection},
};

#[derive(Clone, Copy)]
pub struct Reading {
    pub run: Memo<Run>,
    pub entry: Signal<Entry>,
    /// `None` shows the last lines, which arrive with the card.
    pub query: RwSignal<Option<LogQuery>>,
    /// The latest, while there is a query.
    pub answer: Memo<Option<Answer>>,
    /// How many jumps the person has asked for, and how many of those have had their reply.
    jumps: StoredValue<(u32, u32)>,
    /// It fills the window.
    is_full: bool,
    pub is_searching: RwSignal<bool>,
    pub search_box: NodeRef<html::Input>,
    pub search_button: NodeRef<html::Button>,
}

#[derive(Clone, PartialEq)]
pub struct Answer {
    pub page: LogPage,
    pub window: Window,
    /// It changes when the box should move to the page, and not keep its place.
    pub jump: u32,
}

impl Reading {
    /// `full` is where a view that fills the window begins.
    pub fn new(run: Memo<Run>, entry: Signal<Entry>, full: Option<LogQuery>) -> Self {
        let is_full = full.is_some();
        let is_searching =
            RwSignal::new(full.as_ref().is_some_and(|query| !query.search.is_empty()));
        let query = RwSignal::new(full);
        let jumps = StoredValue::new((u32::from(is_full), 0));
        let is_running = Memo::new(move |_| run.read().is_running());
        let resource = LocalResource::new(move || {
            // The end brings the last lines, and the last matches of a search.
            is_running.track();
            let (run_id, query) = (run.read_untracked().run_id.clone(), query.get());
            let jump = jumps.get_value().0;
            async move {
                let Some(query) = query else { return Ok(None) };
                let window = query.window;
                let page = rpc::read_log(run_id, query).await;
                jumps.try_update_value(|(_, replied)| *replied = jump);
                page.map(|page| Some(Answer { page, window, jump }))
            }
        });
        let follows = Memo::new(move |_| is_running.get() && query.read().is_some());
        let connection = expect_context::<Connection>();
        connection.poll_while(follows, resource);
        Effect::watch(
            move || connection.is_online.get(),
            move |is_online, _, _| is_online.then(|| resource.refetch()),
            false,
        );
        let loaded = use_last_answer(resource);
        Self {
            run,
            entry,
            query,
            answer: Memo::new(move |_| loaded.get().flatten().filter(|_| query.read().is_some())),
            jumps,
            is_full,
            is_searching,
            search_box: NodeRef::new(),
            search_button: NodeRef::new(),
        }
    }

    pub fn run_id(self) -> RunId {
        self.run.read_untracked().run_id.clone()
    }

    pub fn last_jump(self) -> u32 {
        self.jumps.get_value().0
    }

    pub fn is_jumping(self) -> bool {
        let (asked, replied) = self.jumps.get_value();
        asked != replied && self.query.read_untracked().is_some()
    }

    pub fn ask(self, change: impl FnOnce(&mut LogQuery)) {
        self.query
            .update(|query| change(query.get_or_insert_default()));
    }

    /// Notes where the box is, for the next time that the log is asked for.
    pub fn note(self, window: Window) {
        if let Some(query) = &mut *self.query.write_untracked() {
            query.window = window;
            query.goes_to_target = false;
        }
    }

    fn jump(self, change: impl FnOnce(&mut LogQuery)) {
        self.jumps.update_value(|(asked, _)| *asked += 1);
        self.ask(change);
    }

    pub fn go_to(self, target: Target) {
        self.jump(|query| {
            query.target = Some(target);
            query.goes_to_target = true;
            // Errors have the numbers of both streams together.
            query.stream = query.stream.filter(|_| matches!(target, Target::Match(_)));
        });
    }

    pub fn show(self, window: Window) {
        self.note(window);
        self.jump(|query| query.window = window);
        let is_plain = |query: &LogQuery| query.stream.is_none() && query.window == Window::End;
        if !self.is_full && !self.is_searching.get_untracked() {
            self.query
                .update(|query| _ = query.take_if(|query| is_plain(query)));
        }
    }

    pub fn show_stream(self, stream: Option<Stream>) {
        self.ask(|query| (query.stream, query.target) = (stream, None));
        self.show(Window::End);
    }

    pub fn open_search(self) {
        if self.is_searching.get_untracked() {
            _ = self
                .search_box
                .get_untracked()
                .map(|search_box| search_box.focus());
        } else {
            self.toggle_search();
        }
    }

    pub fn toggle_search(self) {
        self.is_searching.update(|is_open| *is_open = !*is_open);
        self.ask(|query| (query.search, query.target) = Default::default());
        // A place that was found stays in view.
        if !self.is_searching.get_untracked()
            && self
                .query
                .get_untracked()
                .is_some_and(|query| query.window == Window::End)
        {
            self.show(Window::End);
        }
    }
}
