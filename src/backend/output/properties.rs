//! What must hold for any output, in any chunking.

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::model::log::{LogQuery, Target};

fn seeded() -> ProptestConfig {
    ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn bytes() -> impl Strategy<Value = Vec<u8>> {
    let pieces = [
        "€", "😀", "\n", "\r", "\x1b[", "\x1b]", "31m", "38;2;9;", "2A", "999C", "K", "J", "H",
        "<b>", "\"&", "完", "\u{301}", "\t", "\x08", "3P", "9@", "4X", "2M", "L", "99b", "2;5r",
        "7;119H", "?1049h", "?7l",
    ];
    let piece = prop_oneof![
        prop::sample::select(pieces.to_vec()).prop_map(|piece| piece.as_bytes().to_vec()),
        prop::collection::vec(any::<u8>(), 1..6),
    ];
    prop::collection::vec(piece, 0..120).prop_map(|pieces| pieces.concat())
}

fn text() -> impl Strategy<Value = String> {
    bytes().prop_map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// The bytes as the runner would hand them on, had they come in reads of these sizes.
fn read_in(outlet: Outlet, bytes: &[u8], sizes: &[usize]) -> Vec<Chunk> {
    let mut chunks = Vec::new();
    let mut given = 0;
    let mut read = 0_usize;
    for &size in sizes.iter().cycle() {
        read = read.saturating_add(size).min(bytes.len());
        let held = if read < bytes.len() {
            unfinished_char(&bytes[given..read])
        } else {
            0
        };
        chunks.push(Chunk::new(outlet, given as u64, &bytes[given..read - held]));
        given = read - held;
        if given == bytes.len() {
            break;
        }
    }
    chunks
}

fn sizes() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(1..60_usize, 1..5)
}

fn excerpt(chunks: Vec<Chunk>, head: usize, tail: usize) -> Vec<Chunk> {
    let mut excerpt = Excerpt::new(head, tail);
    excerpt.extend(chunks);
    excerpt.chunks()
}

fn marked(chunks: impl IntoIterator<Item = Chunk>) -> Vec<u8> {
    chunks.into_iter().flat_map(Chunk::into_marked).collect()
}

fn text_of(index: &Index) -> String {
    let mut text = String::new();
    let read = index.read(1, None, |_, line| {
        text.extend([line, "\n"]);
        std::ops::ControlFlow::Continue(())
    });
    read.map(|()| text).expect("the index can be read")
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn capture_keeps_the_same_start_and_end(whole in text(), sizes in sizes(), head in 0..80_usize, tail in 8..80_usize) {
        let expected = if whole.len() <= head + tail {
            whole.clone()
        } else {
            let start = whole.floor_char_boundary(head);
            let end = whole.ceil_char_boundary(whole.len() - (head + tail - start));
            format!("{}\n[… {} bytes omitted …]\n{}", &whole[..start], end - start, &whole[end..])
        };
        prop_assert_eq!(marked(excerpt(read_in(Outlet::Stdout, whole.as_bytes(), &sizes), head, tail)), expected.as_bytes());
    }

    #[test]
    fn a_stored_log_resumes_from_any_offset(whole in text(), sizes in sizes(), offset in 0..400_usize) {
        let reader = Reader::of_frames(&encode(&read_in(Outlet::Stdout, whole.as_bytes(), &sizes)), Cursor::at(offset as u64));
        prop_assert_eq!(marked(reader), &whole.as_bytes()[whole.ceil_char_boundary(offset)..]);
    }

    #[test]
    fn a_stored_log_has_every_byte_and_the_same_text(bytes in bytes(), sizes in sizes()) {
        let frames = encode(&read_in(Outlet::Terminal, &bytes, &sizes));
        let log = || Reader::of_frames(&frames, Cursor::default());
        prop_assert_eq!(texts(log()).stdout, String::from_utf8_lossy(&bytes));
        prop_assert_eq!(marked(log()), bytes);
    }

    #[test]
    fn rendering_gives_no_markup_but_ours(bytes in bytes(), sizes in sizes(), outlet in prop::sample::select(&Outlet::ALL[..])) {
        let search = Search::of("<")?;
        let draw = |sizes| {
            let index = Indexer::default().finish(read_in(outlet, &bytes, sizes));
            page(&index, &LogQuery::default(), search.as_ref()).map(|page| page.lines.concat())
        };
        let html = draw(&sizes)?;
        let ours = r#"<(div|span)( class="[a-z -]+")?( data-line="\d+")?>|</(div|span)>"#;
        let text = regex::Regex::new(ours)?.replace_all(&html, "").replace(['\n', '\t'], "");
        prop_assert!(!text.contains(['<', '>']) && !text.contains(char::is_control), "{text:?}");
        prop_assert_eq!(html, draw(&[usize::MAX])?);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 30, ..seeded() })]

    #[test]
    fn an_index_in_a_file_has_the_logs_lines_however_often_it_was_read_meanwhile(whole in text(), sizes in sizes()) {
        let log = read_in(Outlet::Stdout, [&whole, &*"filler\n".repeat(9400), &whole].concat().as_bytes(), &[sizes[0] * 200]);
        let mut indexer = Indexer::new(Some(tempfile::tempfile()?));
        for (count, chunk) in log.iter().enumerate() {
            indexer.read([chunk.clone()]);
            if count % 50 == 0 {
                prop_assert_eq!(text_of(&indexer.fork().finish([])), plain_text(log[..=count].to_vec()));
            }
        }
        prop_assert_eq!(text_of(&indexer.finish([])), plain_text(log));
    }

    #[test]
    fn each_match_is_gone_to_and_shown(gaps in prop::collection::vec((0..9000_usize, any::<bool>()), 1..12), pick in any::<prop::sample::Index>()) {
        let piece = |(number, &(gap, ends_line)): (usize, &(usize, bool))| {
            format!("{}Nëedle#{number}#{}", "é".repeat(gap), if ends_line { "\n" } else { "" })
        };
        let log: String = gaps.iter().enumerate().map(piece).collect();
        let index = Indexer::default().finish([Chunk::new(Outlet::Stdout, 0, log)]);
        let pick = pick.index(gaps.len());
        let query = LogQuery { target: Some(Target::Match(pick)), goes_to_target: true, ..LogQuery::default() };
        let page = page(&index, &query, Search::of("NËEDLE")?.as_ref())?;
        let line = 1 + gaps[..pick].iter().filter(|(_, ends_line)| *ends_line).count();
        prop_assert_eq!((page.match_count, page.went_to), (gaps.len(), Some(line)));
        let shown = format!(r#"<span class="found current">Nëedle</span>#{pick}#"#);
        prop_assert!(page.lines[line - page.first].contains(&shown));
    }
}
