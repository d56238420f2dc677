//! What must hold for any output, in any chunking.

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::model::log::{Chunk, LogQuery, Stream};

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
        "<b>", "\"&",
    ];
    let piece = prop_oneof![
        prop::sample::select(pieces.to_vec()).prop_map(|piece| piece.as_bytes().to_vec()),
        prop::collection::vec(any::<u8>(), 1..6),
    ];
    prop::collection::vec(piece, 0..120).prop_map(|pieces| pieces.concat())
}

/// The bytes as the runner would hand them on, had they come in reads of these sizes.
fn read_in(bytes: &[u8], sizes: &[usize]) -> Vec<Chunk> {
    let mut decoder = Decoder::default();
    let mut rest = bytes;
    let mut chunks = Vec::<Chunk>::new();
    for &size in sizes.iter().cycle() {
        let read;
        (read, rest) = rest.split_at(size.min(rest.len()));
        let at = chunks.last().map_or(0, Chunk::end);
        chunks.push(Chunk {
            stream: Stream::Stdout,
            at,
            omitted: 0,
            text: decoder.decode(read).to_owned(),
        });
        if read.is_empty() {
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

fn marked(chunks: impl IntoIterator<Item = Chunk>) -> String {
    chunks.into_iter().map(Chunk::into_marked_text).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn capture_keeps_the_same_start_and_end(bytes in bytes(), sizes in sizes(), head in 0..80_usize, tail in 8..80_usize) {
        let whole = String::from_utf8_lossy(&bytes);
        let expected = if whole.len() <= head + tail {
            whole.to_string()
        } else {
            let start = whole.floor_char_boundary(head);
            let end = whole.ceil_char_boundary(whole.len() - (head + tail - start));
            format!("{}\n[… {} bytes omitted …]\n{}", &whole[..start], end - start, &whole[end..])
        };
        prop_assert_eq!(marked(excerpt(read_in(&bytes, &sizes), head, tail)), expected);
    }

    #[test]
    fn a_stored_log_resumes_from_any_offset(bytes in bytes(), sizes in sizes(), offset in 0..400_usize) {
        let whole = String::from_utf8_lossy(&bytes);
        let reader = Reader::of_frames(&encode(&read_in(&bytes, &sizes)), Cursor::at(offset as u64));
        prop_assert_eq!(marked(reader), &whole[whole.ceil_char_boundary(offset)..]);
    }

    #[test]
    fn rendering_gives_no_markup_but_ours(bytes in bytes(), sizes in sizes()) {
        let query = LogQuery { search: "<".into(), ..LogQuery::default() };
        let html = page(read_in(&bytes, &sizes).into_iter(), &query).html;
        let ours = r#"<(div|span)( class="[a-z -]+")?( data-line="\d+")?>|</(div|span)>"#;
        let text = regex::Regex::new(ours)?.replace_all(&html, "").replace(['\n', '\t'], "");
        prop_assert!(!text.contains(['<', '>']) && !text.contains(char::is_control), "{text:?}");
        prop_assert_eq!(html, page(read_in(&bytes, &[usize::MAX]).into_iter(), &query).html);
    }
}
