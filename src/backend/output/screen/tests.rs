use std::process::Command;

use bstr::ByteSlice;
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::backend::output::{Chunk, Outlet, plain_text, render::Writer};

fn lines_of(pieces: &[(Outlet, &str)]) -> Vec<String> {
    let mut at = 0;
    let log = pieces.iter().map(|&(outlet, text)| {
        let chunk = Chunk::new(outlet, at, text);
        at = chunk.end();
        chunk
    });
    plain_text(log).lines().map(String::from).collect()
}

fn shown(text: &str) -> Vec<String> {
    lines_of(&[(Outlet::Stdout, text)])
}

#[test]
fn redraws_leave_their_last_state() {
    assert_eq!(shown("1/3\r2/3\r3/3\nok\r\n"), ["3/3", "ok"]);
    assert_eq!(
        shown("a 10%\nb 10%\n\x1b[2A\x1b[2Ka done\n\x1b[Kb ok\n"),
        ["a done", "b ok"]
    );
    assert_eq!(shown("long line\r\x1b[Kab\x08c"), ["ac"]);
}

#[test]
fn wide_characters_accents_and_tabs_take_their_columns_and_keep_their_text() {
    assert_eq!(shown("wait\r完成"), ["完成"]);
    assert_eq!(shown("完成\rx"), ["x 成"]);
    assert_eq!(
        shown("e\u{301}e\u{301}⚠\u{fe0f}\rx"),
        ["xe\u{301}⚠\u{fe0f}"]
    );
    assert_eq!(shown("a\tb\tc\n1\t2\r123456789"), ["a\tb\tc", "123456789"]);
}

#[test]
fn characters_and_rows_can_be_edited_in_place() {
    assert_eq!(
        shown("abcdef\r\x1b[2X\nabcdef\r\x1b[2P"),
        ["  cdef", "cdef"]
    );
    assert_eq!(shown("abc\r\x1b[2@x\n-\x1b[4b"), ["x abc", "-----"]);
    assert_eq!(shown("a\nb\nc\n\x1b[2A\x1b[M"), ["a", "c"]);
}

#[test]
fn clearing_the_screen_loses_nothing() {
    for outlet in [Outlet::Stdout, Outlet::Terminal] {
        assert_eq!(
            lines_of(&[(
                outlet,
                "error\n\x1b[H\x1b[2J\x1b[3Jagain\n\x1b[1;1H\x1b[0Jlast"
            )]),
            ["error", "again", "last"]
        );
    }
}

#[test]
fn what_a_full_screen_program_drew_is_gone_when_it_ends() {
    let log = "before\n\x1b[?1049h\x1b[Hone\x1b[2Jtwo\x1b[?1049lafter";
    assert_eq!(lines_of(&[(Outlet::Terminal, log)]), ["before", "after"]);
}

#[test]
fn a_spinner_that_wraps_erases_only_itself_and_a_line_that_wraps_stays_one() {
    let error = format!("error: {}", "long ".repeat(50));
    let frame = format!("{}\n\x1b[1A\x1b[2K\x1b[1A\x1b[2K", "s".repeat(150));
    let log = format!("{error}\n{}done", frame.repeat(8));
    assert_eq!(lines_of(&[(Outlet::Terminal, &log)]), [&error, "done"]);
}

#[test]
fn one_stream_neither_erases_nor_splits_the_lines_of_the_other() {
    use Outlet::{Stderr, Stdout};
    assert_eq!(
        lines_of(&[
            (Stderr, "working\n"),
            (Stdout, "cause\n"),
            (Stderr, "\x1b[1A\x1b[2K")
        ]),
        ["cause"]
    );
    assert_eq!(
        lines_of(&[
            (Stdout, "a\nhalf"),
            (Stderr, "b\n"),
            (Stdout, " whole\nc\n"),
            (Stderr, "d")
        ]),
        ["a", "half whole", "b", "c", "d"]
    );
    let lines = lines_of(&[
        (Stdout, "a\nhalf"),
        (Stderr, &"b\n".repeat(1000)),
        (Stdout, " whole\n"),
    ]);
    assert!(lines.len() == 1002 && lines[0] == "a" && lines.contains(&"half whole".into()));
}

#[test]
fn a_sequence_that_never_ends_costs_only_its_line() {
    assert_eq!(
        shown(&format!("a\x1b]0;{}\nb\n", "x".repeat(100_000))),
        ["a", "b"]
    );
}

#[test]
fn moving_the_cursor_cannot_make_much_of_little() {
    let log = "\x1b[999Cx\n".repeat(50_000);
    let lines = shown(&log);
    assert_eq!((lines.len(), lines[0].len()), (50_000, 1000));
    assert!(lines.concat().len() < 3 * log.len());
    for piece in [
        "x\x1b[9999b\n",
        "x\r\x1b[9999@\n",
        "\x1b[99Bx\x1b[2J",
        "x\x1b[99S",
    ] {
        let log = piece.repeat(50_000);
        for outlet in [Outlet::Stdout, Outlet::Terminal] {
            assert!(
                lines_of(&[(outlet, &log)]).join("\n").len() < 4 * log.len(),
                "{piece:?}"
            );
        }
    }
}

#[test]
fn a_long_line_stays_whole_and_a_huge_one_goes_on_in_the_next() {
    for (outlet, filler) in [
        (Outlet::Stdout, "x"),
        (Outlet::Terminal, "x"),
        (Outlet::Stderr, "完\t"),
    ] {
        for (bytes, line_count) in [(900_000, 1), (2_500_000, 3)] {
            let line = format!("START{}END", filler.repeat(bytes / filler.len()));
            let lines = lines_of(&[(outlet, &line)]);
            assert!(lines.len() == line_count && lines.concat() == line);
        }
    }
}

/// The rows of the screen, without the blanks at their ends.
fn our_rows(output: &str) -> String {
    let mut writer = Writer::new(Outlet::Terminal);
    output
        .as_bytes()
        .lines_with_terminator()
        .for_each(|piece| writer.write(0, piece));
    let rows = writer.pen.screen.rows.iter_mut().map(|row| {
        let text = row.cells().iter().map(|cell| cell.char.max(' '));
        text.collect::<String>().trim_end().to_owned()
    });
    rows.collect::<Vec<_>>().join("\n").trim_end().to_owned()
}

fn rows_in_tmux(output: &str) -> String {
    let folder = tempfile::tempdir().expect("a folder");
    std::fs::write(folder.path().join("output"), output).expect("room");
    // The reply to the last sequence comes when tmux has drawn all before it.
    let draw = r"stty -echo; cat output; read -rd R -p $'\e[6n'; tmux wait-for -S drawn; read";
    let size = format!("-x {TERMINAL_COLUMNS} -y {TERMINAL_ROWS}");
    let captured = Command::new("tmux")
        .args(format!("-u -f /dev/null -S socket new -d {size} bash -c").split(' '))
        .arg(draw)
        .args("; wait-for drawn ; capture-pane -p ; kill-server".split(' '))
        .current_dir(folder.path())
        .output()
        .expect("tmux is installed");
    captured.stdout.to_str_lossy().trim_end().to_owned()
}

fn drawing() -> impl Strategy<Value = String> {
    let with_count = (0..45_u8, prop::sample::select(&b"ABCDEFGLMPSTX"[..]))
        .prop_map(|(count, action)| format!("\x1b[{count}{}", char::from(action)));
    let fixed = [
        "\n",
        "\r",
        "\t",
        "x\x1b[3b",
        "\x1b[K",
        "\x1b[1K",
        "\x1b[2K",
        "x\x1b[J",
        "\x1b7",
        "\x1b8",
        "\x1bM",
        "\r\x1b[2@",
    ];
    let piece = prop_oneof![
        3 => "[a-z ]{1,70}",
        2 => with_count,
        3 => prop::sample::select(fixed.to_vec()).prop_map(String::from),
        1 => (1..45_u8, 2..130_u8).prop_map(|(row, column)| format!("\x1b[{row};{column}H")),
    ];
    prop::collection::vec(piece, 0..150).prop_map(|pieces| pieces.concat())
}

#[test]
fn a_bar_under_a_scrolling_region_is_drawn_as_by_tmux() {
    let bar = |n| format!("line {n}\n\x1b7\x1b[40;0fProgress: {n}%\x1b8");
    let output = format!(
        "\n\x1b7\x1b[0;39r\x1b8\x1b[1A{}",
        (0..60).map(bar).collect::<String>()
    );
    assert_eq!(our_rows(&output), rows_in_tmux(&output));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_terminal_is_drawn_as_by_tmux(output in drawing()) {
        prop_assert_eq!(our_rows(&output), rows_in_tmux(&output));
    }
}
