//! A JSON array in a file that both the app and a person write to.
//!
//! The file is the truth. Each read checks that it is unchanged, and each write starts from what it
//! holds at that moment.

use std::{io, path::PathBuf, sync::Arc, time::Duration};

use parking_lot::{Mutex, MutexGuard};
use tokio::task::block_in_place;

use super::{
    folder::Staged,
    list_edit::Editor,
    listing::{Listed, Listing},
};
use crate::{
    backend::{stamp::Stamp, text},
    model::{
        error::{Code, Result},
        limits,
        toolbox::Problem,
        wording,
    },
};

pub struct ListFile<T> {
    path: PathBuf,
    cache: Mutex<Cache<T>>,
    writing: Mutex<()>,
}

struct Cache<T> {
    /// `None` while the stamp cannot be trusted to change with the file.
    stamp: Option<Stamp>,
    /// What `listing` was parsed from, so that the same text is not parsed twice.
    text: Option<String>,
    listing: Arc<Listing<T>>,
}

impl<T: Listed> ListFile<T> {
    pub fn new(path: PathBuf) -> Self {
        let cache = Cache {
            stamp: None,
            text: None,
            listing: Arc::default(),
        };
        Self {
            path,
            cache: Mutex::new(cache),
            writing: Mutex::new(()),
        }
    }

    pub fn get(&self) -> Arc<Listing<T>> {
        let stamp = Stamp::of(&self.path);
        let is_current = |cache: &MutexGuard<Cache<T>>| cache.stamp == Some(stamp);
        if let Some(cache) = self
            .cache
            .try_lock_for(Duration::from_millis(1))
            .filter(is_current)
        {
            return Arc::clone(&cache.listing);
        }
        block_in_place(|| {
            let stamp = self.wait_for_editor();
            let mut cache = self.cache.lock();
            if cache.stamp != Some(stamp) {
                cache.stamp = stamp.is_settled().then_some(stamp);
                cache.load(self.read());
            }
            Arc::clone(&cache.listing)
        })
    }

    /// Many editors empty a file and then write it. That moment must not pass for a list with no
    /// entries.
    fn wait_for_editor(&self) -> Stamp {
        for _ in 0..20 {
            let stamp = Stamp::of(&self.path);
            if !stamp.is_just_emptied() {
                return stamp;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Stamp::of(&self.path)
    }

    fn read(&self) -> io::Result<String> {
        match text::read(&self.path, limits::LIST_FILE_BYTES) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            read => read,
        }
    }

    fn name(&self) -> impl std::fmt::Display {
        self.path.file_name().unwrap_or_default().display()
    }

    /// What the file holds at this moment. `refusal` begins the error if it cannot be read.
    pub fn present(&self, refusal: &str) -> Result<(Arc<Listing<T>>, String)> {
        let cache = block_in_place(|| {
            self.wait_for_editor();
            let mut cache = self.cache.lock();
            cache.load(self.read());
            cache
        });
        match &cache.listing.broken {
            Some(problem) => {
                Err(T::FILE_INVALID
                    .because(format!("{refusal}: fix {} first. {problem}", self.name())))
            }
            None => Ok((
                Arc::clone(&cache.listing),
                cache.text.clone().unwrap_or_default(),
            )),
        }
    }

    /// Applies `change` and saves. It is called again if a person saved the file meanwhile.
    pub fn edit<R>(&self, change: impl Fn(&Listing<T>, &Editor) -> Result<R>) -> Result<R> {
        self.rewrite(|listing, text| {
            let editor = Editor::new(text).ok_or_else(|| {
                T::FILE_INVALID.because(format!("{} cannot be edited.", self.name()))
            })?;
            let outcome = change(listing, &editor)?;
            Ok((editor.text(), outcome))
        })
    }

    /// As `edit`, for a change that gives the file's next text.
    pub fn rewrite<R>(
        &self,
        change: impl Fn(&Listing<T>, &str) -> Result<(String, R)>,
    ) -> Result<R> {
        let name = self.name();
        let failed =
            |error| Code::StorageFailed.because(format!("{name} could not be saved: {error}."));
        block_in_place(|| {
            let _writing = self.writing.lock();
            loop {
                let (listing, before) = self.present("Nothing was saved")?;
                let (after, outcome) = change(&listing, &before)?;
                let next = Self::checked(&after)?;
                let staged = Staged::write(&self.path, &after).map_err(failed)?;
                self.wait_for_editor();
                if self.read().is_ok_and(|now| now == before) {
                    staged.commit().map_err(failed)?;
                    *self.cache.lock() = Cache {
                        stamp: None,
                        text: Some(after),
                        listing: Arc::new(next),
                    };
                    return Ok(outcome);
                }
            }
        })
    }

    /// Never writes a file that could not be read back.
    fn checked(text: &str) -> Result<Listing<T>> {
        if text.len() as u64 > limits::LIST_FILE_BYTES {
            let limit = wording::number(limits::LIST_FILE_BYTES);
            return Err(Code::LimitReached.because(format!(
                "Nothing was saved: the file would pass {limit} bytes."
            )));
        }
        Listing::parse(text).map_err(|problem| {
            Code::LimitReached.because(format!("Nothing was saved. {}", problem.message))
        })
    }
}

impl<T: Listed> Cache<T> {
    fn load(&mut self, text: io::Result<String>) {
        let parsed = match &text {
            Ok(text) if self.text.as_ref() == Some(text) => return,
            Ok(text) => Listing::parse(text),
            Err(error) => Err(Problem {
                line: 1,
                column: None,
                id: None,
                message: format!("The file cannot be read: {error}."),
            }),
        };
        self.text = text.ok();
        match parsed {
            Ok(listing) => self.listing = Arc::new(listing),
            Err(problem) => Arc::make_mut(&mut self.listing).broken = Some(problem),
        }
    }
}
