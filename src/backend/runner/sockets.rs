//! Which sockets listen, and whose they are. Linux only.

use std::collections::HashSet;

use super::{
    process,
    tree::{Origin, Tree},
};
use crate::model::ids::JobId;

const TCP_LISTEN: &str = "0A";
const UNIX_ACCEPTS: &str = "00010000";

pub struct Port {
    pub number: u16,
    /// It is bound to every address of the machine.
    pub is_open_to_all: bool,
    /// One of the job's processes has it.
    pub is_own: bool,
}

fn sockets_of(pid: u32) -> impl Iterator<Item = String> {
    process::open_files(pid).filter_map(|file| {
        Some(
            file.to_str()?
                .strip_prefix("socket:[")?
                .strip_suffix(']')?
                .to_owned(),
        )
    })
}

/// The local address and the inode of each listener in these of the system's tables.
fn listeners(tables: &[&str]) -> Vec<(String, String)> {
    let read = |name| std::fs::read_to_string(format!("/proc/net/{name}"));
    let rows: String = tables.iter().flat_map(read).collect();
    let listener = |row: &str| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [_, address, _, TCP_LISTEN, _, _, _, _, _, inode, ..]
        | [address, _, _, UNIX_ACCEPTS, _, _, inode, ..] => Some((address.into(), inode.into())),
        _ => None,
    };
    rows.lines().filter_map(listener).collect()
}

/// On a port, or on a Unix socket.
pub(super) fn is_listening(pid: u32) -> bool {
    let own: HashSet<_> = sockets_of(pid).collect();
    !own.is_empty()
        && listeners(&["tcp", "tcp6", "unix"])
            .iter()
            .any(|(_, inode)| own.contains(inode))
}

/// Every TCP port that something listens on.
pub async fn ports(job: &JobId) -> Vec<Port> {
    let tree = Tree::survey(job, None, Origin::default()).await;
    tokio::task::block_in_place(|| {
        let processes = tree.iter().flat_map(Tree::processes);
        let own: HashSet<_> = processes.flat_map(|(pid, _)| sockets_of(pid)).collect();
        let port = |(address, inode): (String, String)| {
            let (host, number) = address.split_once(':')?;
            Some(Port {
                number: u16::from_str_radix(number, 16).ok()?,
                is_open_to_all: host.bytes().all(|digit| digit == b'0'),
                is_own: own.contains(&inode),
            })
        };
        listeners(&["tcp", "tcp6"])
            .into_iter()
            .filter_map(port)
            .collect()
    })
}
