//! What part of a run's output the person is looking at.

use leptos::{html, prelude::*};

use crate::{
    model::{
        error::Result,
        ids::RunId,
        live::Entry,
        log::{LogPage, LogQuery, Stream, Window},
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
    /// The person has scrolled up or is selecting, so new output waits.
    pub is_paused: RwSignal<bool>,
    pub is_searching: RwSignal<bool>,
    pub search_box: NodeRef<html::Input>,
    pub search_button: NodeRef<html::Button>,
    loaded: Memo<Option<Answer>>,
}

/// A page of the log, with the query that it answers.
#[derive(Clone, PartialEq)]
pub struct Answer {
    pub query: LogQuery,
    pub page: LogPage,
}

impl Answer {
    /// Lines that the person is reading do not move when their query is answered again.
    fn in_place_of(mut self, shown: Option<&Self>) -> Self {
        let is_same_place =
            |shown: &&Self| shown.query == self.query && self.query.window != Window::End;
        if let Some(Self { page, .. }) = shown.filter(is_same_place) {
            self.page.html.clone_from(&page.html);
            (self.page.first, self.page.last) = (page.first, page.last);
        }
        self
    }
}

impl Reading {
    pub fn new(run: Memo<Run>, entry: Signal<Entry>) -> Self {
        let connection = expect_context::<Connection>();
        let query = RwSignal::new(None::<LogQuery>);
        let is_paused = RwSignal::new(false);
        let is_running = Memo::new(move |_| run.read().is_running());
        let resource =
            LocalResource::new(move || load(run.read_untracked().run_id.clone(), query.get()));
        let loaded = use_last_answer(resource);
        let asks_for_end = move || {
            query
                .read()
                .as_ref()
                .is_some_and(|query| query.window == Window::End)
        };
        let follows = Memo::new(move |_| asks_for_end() && is_running.get() && !is_paused.get());
        connection.poll_while(follows, resource);
        // The end brings the last lines, and the last matches of a search.
        Effect::watch(
            move || is_running.track(),
            move |(), _, _| resource.refetch(),
            false,
        );
        Self {
            run,
            entry,
            query,
            is_paused,
            is_searching: RwSignal::new(false),
            search_box: NodeRef::new(),
            search_button: NodeRef::new(),
            loaded: Memo::new(move |shown: Option<&Option<Answer>>| {
                Some(
                    loaded
                        .get()
                        .flatten()?
                        .in_place_of(shown.and_then(Option::as_ref)),
                )
            }),
        }
    }

    pub fn run_id(self) -> RunId {
        self.run.read_untracked().run_id.clone()
    }

    /// Reads the latest answer. There is none while the last lines are shown.
    pub fn with_answer<T>(self, read: impl FnOnce(&Answer) -> T) -> Option<T> {
        self.query.read().as_ref()?;
        self.with_loaded(read)
    }

    /// As `with_answer`, for an effect that should run when an answer arrives and not when it is
    /// asked for.
    pub fn with_loaded<T>(self, read: impl FnOnce(&Answer) -> T) -> Option<T> {
        self.loaded.read().as_ref().map(read)
    }

    pub fn ask(self, change: impl FnOnce(&mut LogQuery)) {
        self.is_paused.set(false);
        self.query
            .update(|query| change(query.get_or_insert_default()));
    }

    pub fn show_stream(self, stream: Option<Stream>) {
        self.ask(|query| query.stream = stream);
        self.show_end();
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
        self.ask(|query| query.search.clear());
        // A place that was found stays in view.
        if self.query.get_untracked() == Some(LogQuery::default()) {
            self.show_end();
        }
    }

    pub fn show_end(self) {
        self.ask(|query| query.window = Window::End);
        if !self.is_searching.get_untracked()
            && self.query.get_untracked() == Some(LogQuery::default())
        {
            self.query.set(None);
        }
    }
}

async fn load(run_id: RunId, query: Option<LogQuery>) -> Result<Option<Answer>> {
    let Some(query) = query else { return Ok(None) };
    let page = rpc::read_log(run_id, query.clone()).await?;
    Ok(Some(Answer { query, page }))
}
