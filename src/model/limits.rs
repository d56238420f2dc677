//! The limits that users can meet. `docs/limits.md` explains each.

pub const NAME_CHARS: usize = 200;
pub const COMMAND_BYTES: usize = 8192;
pub const PROMPT_BYTES: usize = 32_768;
pub const DEFAULT_TIMEOUT_MS: u32 = 30_000;
pub const TIMEOUT_MS: u32 = 300_000;
pub const ARGUMENTS_BYTES: usize = 100_000;
pub const INPUTS: usize = 20;
pub const INPUT_BYTES: usize = 32_768;

pub const LIST_ENTRIES: usize = 5000;
pub const LIST_FILE_BYTES: u64 = 16_000_000;
pub const LIST_TOKENS: usize = 600_000;
pub const BODY_BYTES: usize = 4_000_000;
pub const MESSAGE_BYTES: usize = 1_000_000;
/// 5 MB in base64, which is the most that Anthropic's API takes.
pub const IMAGE_BYTES: usize = 3_750_000;
pub const IMAGES_IN_PROMPT: usize = 10;
pub const IMAGES_IN_SESSION: u32 = 200;
pub const PROJECT_FILES: usize = 500_000;
pub const KEY_BYTES: usize = 200;
pub const SESSIONS: usize = 10_000;
pub const TOOLBAR_CHIPS: usize = 40;
pub const PAGE_ITEMS: u32 = 500;

pub const RUNS_AT_ONCE: usize = 64;
pub const TERMINAL_COLUMNS: u16 = 120;
pub const TERMINAL_ROWS: u16 = 40;
pub const STREAM_BYTES: usize = 1_000_000;
pub const LINE_BYTES: usize = 1_000_000;
pub const SEARCH_BYTES: usize = 1000;
pub const SOURCE_BYTES: u64 = 8_000_000;
pub const LOG_BYTES: u64 = 64 * 1024 * 1024;
pub const ALL_LOGS_BYTES: u64 = 1_000_000_000;
pub const RUNS_WITHOUT_CARD: u32 = 100_000;

/// With the live clients and the runs, this stays under the usual limit of 1,024 open files.
pub const CONNECTIONS: usize = 384;
pub const LIVE_CLIENTS: usize = 256;

pub const MCP_SESSIONS: usize = 256;
pub const AGENTS_AT_ONCE: usize = 4;
pub const DIGEST_BYTES: usize = 16_000;

pub const FOLLOWED_FILES: usize = 200_000;
/// Of the files that differ from what git has, which must each be read once.
pub const UNCOMMITTED_BYTES: u64 = 1_000_000_000;
pub const CHANGED_FILES: usize = 2000;
pub const DIFFED_FILE_BYTES: u64 = 500_000;
pub const KEPT_FILE_BYTES: u64 = 8_000_000;
/// For the files before a turn, and as much again for those after it.
pub const KEPT_BYTES: u64 = 200_000_000;
pub const SESSION_SNAPSHOT_BYTES: u64 = 500_000_000;
pub const ALL_SNAPSHOTS_BYTES: u64 = 1_000_000_000;

pub const DEFAULT_ATTEMPTS: u32 = 3;
pub const ATTEMPTS: u32 = 10;
pub const UNPRESSED_TIMEOUT_MS: u32 = 30 * 60_000;

/// The number of items for one page: `default` when not asked, and within the limit.
pub fn page_size(asked: Option<u32>, default: u32) -> u32 {
    asked.unwrap_or(default).clamp(1, PAGE_ITEMS)
}
