//! A real terminal to compare with, or to run the command line on: a pane of tmux.

use super::{Scratch, wait_for};

pub struct Terminal<'a> {
    scratch: &'a Scratch,
}

impl<'a> Terminal<'a> {
    pub fn open(scratch: &'a Scratch, folder: &str, program: &[&str]) -> Self {
        let terminal = Self { scratch };
        let folder = scratch.path(folder);
        let start = [
            "-u",
            "-f",
            "/dev/null",
            "new",
            "-d",
            "-x",
            "120",
            "-y",
            "40",
            "-c",
            folder.to_str().unwrap(),
        ];
        terminal.tmux(&[&start[..], program].concat());
        terminal
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let arguments = shlex::try_join(arguments.iter().copied()).unwrap();
        self.scratch.shell(&format!("tmux -S tmux {arguments}"))
    }

    pub fn type_in(&self, keys: &str) {
        let bytes: Vec<_> = keys
            .replace('\n', "\r")
            .bytes()
            .map(|byte| format!("{byte:x}"))
            .collect();
        self.tmux(
            &["send-keys", "-H"]
                .into_iter()
                .chain(bytes.iter().map(String::as_str))
                .collect::<Vec<_>>(),
        );
    }

    /// Gives all that it shows, with wrapped lines joined, once that has this text.
    pub fn wait_for(&self, text: &str) -> String {
        wait_for(text, || {
            Some(self.tmux(&["capture-pane", "-p", "-J", "-S", "-"]))
                .filter(|shown| shown.contains(text))
        })
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.scratch
            .shell("tmux -S tmux kill-server || :; rm -f tmux");
    }
}
