//! Which of a stack's frames to show: the project's own.

use std::{path::Path, sync::LazyLock};

use percent_encoding::percent_decode_str;
use regex::bytes::Regex;

use super::rules::{Match, compile};

static LIBRARY: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"node_modules/|[( ]node:|[( ]internal/\S+\.js|(?:site|dist)-packages/|/lib/python\d|<frozen |/rustc/|\.cargo/(?:registry|git)/|/go/(?:pkg/mod|src/(?:runtime|testing))/|/gems/|/lib/ruby/|[/ ]vendor/|/usr/(?:lib|include|share)/|^\s+at (?:javax?|jdk|sun|kotlin|scala|junit|org\.(?:junit|opentest4j|assertj|hamcrest|mockito|apache|gradle|springframework))\.",
    )
});

/// Jest takes what follows a folder such as `(shop)` for a path, and makes it relative.
static AFTER_BRACKET: LazyLock<Regex> = LazyLock::new(|| compile(r"\)(?:\.\./)+"));

#[derive(Clone)]
pub struct Place {
    pub location: String,
    pub owner: Owner,
    /// The line of the log that names it.
    pub seen_at: usize,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Owner {
    Library,
    /// It is outside the folder, which may have another path in a container.
    Unknown,
    Project,
}

impl Place {
    /// `heading` is the file of a line that gives only a position.
    pub fn of(
        found: &Match,
        line: &str,
        heading: Option<&str>,
        folder: &Path,
        seen_at: usize,
    ) -> Option<Self> {
        let position = found.position.as_ref()?;
        let file = found.file.or(heading)?;
        let file = match file.strip_prefix("file://") {
            Some(url) => percent_decode_str(url).decode_utf8_lossy(),
            None => file.into(),
        };
        let file = AFTER_BRACKET.replace(file.as_bytes(), b")/");
        let file = String::from_utf8_lossy(&file);
        let path = Path::new(&*file);
        let inside = path.strip_prefix(folder).ok().and_then(Path::to_str);
        // The project itself may be under a folder with a library's name.
        let owner = if LIBRARY.is_match(inside.unwrap_or(line).as_bytes()) {
            Owner::Library
        } else if path.is_absolute() && inside.is_none() {
            Owner::Unknown
        } else {
            Owner::Project
        };
        Some(Self {
            location: format!("{file}:{position}"),
            owner,
            seen_at,
        })
    }
}
