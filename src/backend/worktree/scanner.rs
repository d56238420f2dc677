//! Scans one folder again and again, and reads only the files that have changed since the last
//! time.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsString,
    io,
    num::NonZero,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use rayon::{ThreadPoolBuilder, prelude::*};

use super::{
    content::{Content, Facts, FileTime, Version},
    listing::{Listed, ListedFolder, Listing},
    scan::{File, Folder, Scan},
};
use crate::{
    backend::{
        checkout::Checkout,
        git::{Index, Repository},
        stamp::Stamp,
    },
    model::{limits, wording},
};

const MOST_THREADS: usize = 8;
/// Fewer files are read sooner than git can say which need not be.
const WORTH_ASKING_GIT: usize = 200;
/// On some file systems, two writes within this time can leave the same times.
const COARSEST_TICK_MS: i64 = 2000;

/// Why a folder's changes are not known.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unknown {
    #[error("Changes in this folder are not followed, since it is in no git repository.")]
    NoGit,
    #[error("Changes in this folder are not followed, since {0}.")]
    Fault(String),
}

impl From<io::Error> for Unknown {
    fn from(error: io::Error) -> Self {
        Self::Fault(error.to_string().trim_end_matches('.').into())
    }
}

pub struct Scanner {
    folder: PathBuf,
    data_folder: PathBuf,
    indexes: HashMap<PathBuf, (Option<Stamp>, Index)>,
    last: Arc<Scan>,
}

impl Scanner {
    pub fn new(folder: PathBuf, data_folder: PathBuf) -> Self {
        Self {
            folder,
            data_folder,
            indexes: HashMap::new(),
            last: Arc::default(),
        }
    }

    /// A folder that changes under it, as by becoming a link, can fail one try.
    pub fn scan(&mut self) -> Result<Arc<Scan>, Unknown> {
        match self.try_scan() {
            Err(Unknown::Fault(_)) => self.try_scan(),
            scanned => scanned,
        }
    }

    fn try_scan(&mut self) -> Result<Arc<Scan>, Unknown> {
        let began = Instant::now();
        let root = self.folder.canonicalize()?;
        Checkout::holding(&root).ok_or(Unknown::NoGit)?;
        let mut scan = Scan {
            root,
            began: FileTime::now(),
            ..Scan::default()
        };
        // Its own threads, so that a mount which hangs holds up no other folder.
        let threads = std::thread::available_parallelism()
            .map_or(1, NonZero::get)
            .min(MOST_THREADS);
        let pool = ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .map_err(io::Error::other)?;
        let mut repositories = vec![PathBuf::new()];
        while let Some(place) = repositories.pop() {
            let submodules = pool.install(|| self.add_repository(&mut scan, &place))?;
            repositories.extend(submodules.iter().map(|submodule| place.join(submodule)));
        }
        scan.took = began.elapsed();
        self.last = Arc::new(scan);
        Ok(Arc::clone(&self.last))
    }

    /// Gives its submodules.
    fn add_repository(&mut self, scan: &mut Scan, place: &Path) -> Result<Vec<PathBuf>, Unknown> {
        let root = scan.root.join(place);
        let repository = Repository::open(&root)?;
        let stamp = Stamp::of(&repository.git_folder.join("index"));
        let (read_at, index) = self.indexes.entry(place.into()).or_default();
        if *read_at != Some(stamp) {
            (*read_at, *index) = (stamp.is_settled().then_some(stamp), repository.index()?);
        }
        // As under a home folder that is a repository, and ignores all but a few files.
        if index.is_empty() && repository.ignores_its_folder()? {
            return Err(Unknown::Fault("the repository around it ignores it".into()));
        }
        let Listing {
            folders,
            submodules,
        } = Listing::of(&root, &repository, index, &self.data_folder.canonicalize()?)?;
        let reader = Reader {
            last: &self.last,
            repository: &repository,
            root: &scan.root,
            place,
        };
        scan.folders.extend(reader.read(folders)?);
        scan.heads.insert(place.into(), repository.head);
        scan.git_folders.push(repository.git_folder);
        scan.object_stores.push(repository.objects);
        Ok(submodules)
    }
}

/// Finds what the listed files of one repository hold.
struct Reader<'a> {
    last: &'a Scan,
    repository: &'a Repository,
    root: &'a Path,
    place: &'a Path,
}

impl Reader<'_> {
    fn read(
        &self,
        listed: HashMap<PathBuf, ListedFolder>,
    ) -> io::Result<Vec<(OsString, Arc<Folder>)>> {
        let sorted = listed.into_par_iter().map(|(path, mut folder)| {
            folder
                .files
                .sort_unstable_by(|one, other| one.name.cmp(&other.name));
            folder.left_out.sort_unstable();
            let last = self.last.folders.get(self.in_project(&path).as_os_str());
            (path, folder, last)
        });
        let (same, changed): (Vec<_>, Vec<_>) = sorted
            .partition(|(_, folder, last)| last.is_some_and(|last| self.is_same(folder, last)));

        let unknown = changed.iter().flat_map(|(path, folder, last)| {
            let files = folder
                .files
                .iter()
                .filter(|file| self.remembered(file, *last).is_none());
            files.map(|file| (path.join(&file.name), file))
        });
        let unknown: Vec<_> = unknown
            .filter(|(_, file)| file.facts.size <= limits::KEPT_FILE_BYTES)
            .collect();
        let as_stored = self.as_stored(&unknown)?;
        let unread = unknown.iter().filter(|(path, _)| !as_stored.contains(path));
        if unread.map(|(_, file)| file.facts.size).sum::<u64>() > limits::UNCOMMITTED_BYTES {
            let limit = wording::number(limits::UNCOMMITTED_BYTES);
            return Err(io::Error::other(format!(
                "it has more than {limit} bytes that git neither ignores nor has"
            )));
        }

        let changed = changed.into_par_iter().map(|(path, folder, last)| {
            let files = folder.files.into_par_iter().map(|file| {
                let known = self
                    .remembered(&file, last)
                    .map(|content| (content, file.facts));
                let (content, facts) =
                    known.unwrap_or_else(|| self.content(&path, &file, &as_stored));
                File {
                    is_tracked: file.staged.is_some(),
                    is_stored: file.staged.map(Content::Known) == Some(content),
                    name: file.name,
                    facts,
                    content,
                }
            });
            let path = self.in_project(&path);
            let folder = Folder::new(&path, folder.mode, files.collect(), folder.left_out);
            (path.into(), Arc::new(folder))
        });
        let same = same
            .into_par_iter()
            .filter_map(|(path, _, last)| Some((self.in_project(&path).into(), Arc::clone(last?))));
        Ok(changed.chain(same).collect())
    }

    fn in_project(&self, path: &Path) -> PathBuf {
        self.place.iter().chain(path).collect()
    }

    fn is_same(&self, folder: &ListedFolder, last: &Folder) -> bool {
        let is_same = |(file, last): (&Listed, &File)| {
            file.name == last.name
                && self.is_untouched(file, last)
                && file.staged.is_some() == last.is_tracked
                && (file.staged.map(Content::Known) == Some(last.content)) == last.is_stored
        };
        folder.mode == last.mode
            && folder.left_out == last.left_out
            && folder.files.len() == last.files.len()
            && folder.files.iter().zip(&last.files).all(is_same)
    }

    fn is_untouched(&self, file: &Listed, last: &File) -> bool {
        file.facts == last.facts && file.facts.changed < self.last.began.less_ms(COARSEST_TICK_MS)
    }

    fn remembered(&self, file: &Listed, last: Option<&Arc<Folder>>) -> Option<Content> {
        let last = last?.file(&file.name)?;
        self.is_untouched(file, last).then_some(last.content)
    }

    /// Those that hold the very bytes which the index names.
    fn as_stored(&self, files: &[(PathBuf, &Listed)]) -> io::Result<HashSet<PathBuf>> {
        let tracked = files
            .iter()
            .filter_map(|(path, file)| Some(((path, file.facts.size), file.staged?)));
        let (files, ids): (Vec<_>, Vec<_>) = tracked.unzip();
        if files.len() < WORTH_ASKING_GIT {
            return Ok(HashSet::new());
        }
        let (untouched, sizes) = rayon::join(
            || self.repository.untouched(),
            || self.repository.sizes(&ids),
        );
        let untouched = untouched?;
        let same = files
            .into_iter()
            .zip(sizes?)
            .filter(|((path, size), stored)| {
                *stored == Some(*size) && untouched.contains(path.as_os_str())
            });
        Ok(same.map(|((path, _), _)| path.clone()).collect())
    }

    fn content(
        &self,
        folder: &Path,
        file: &Listed,
        as_stored: &HashSet<PathBuf>,
    ) -> (Content, Facts) {
        let path = folder.join(&file.name);
        if let Some(id) = file.staged.filter(|_| as_stored.contains(&path)) {
            return (Content::Known(id), file.facts);
        }
        let path = self.root.join(self.place).join(path);
        let content = Version::of(&path, &file.facts, self.repository.uses_sha256).content;
        // Bytes that were written since the listing must not pass for older ones.
        let changed = path
            .symlink_metadata()
            .map_or(file.facts.changed, |now| FileTime::changed(&now));
        (
            content,
            Facts {
                changed,
                ..file.facts
            },
        )
    }
}
