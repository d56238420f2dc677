//! Git compares a file under LFS through its filter, which we never run. But what it has committed
//! names the file's bytes.

use std::{collections::HashMap, io, path::Path};

use bstr::ByteSlice;
use sha2::{Digest, Sha256};

use super::content;
use crate::backend::git::{self, Repository, Status};

/// By the format's specification.
const POINTER_BYTES: u64 = 1024;
const POINTER_START: &str = "version https://git-lfs.github.com/spec/v1\n";

pub fn is_pointer(bytes: &[u8]) -> bool {
    bytes.starts_with_str(POINTER_START)
}

/// The status of the repository in that folder, without the files that only seem to be edited.
pub fn status(folder: &Path) -> io::Result<Status> {
    let repository = Repository::open(folder)?;
    let mut status = repository.status()?;
    if !repository.objects.with_file_name("lfs").is_dir() {
        return Ok(status);
    }
    let edited = status.only_edited.iter();
    let edited = edited.filter_map(|path| Some((path, (*status.files.get(path)?)?)));
    let (paths, ids): (Vec<_>, Vec<_>) = edited.unzip();
    let mut pointers = HashMap::new();
    git::read_objects(folder, &[], &ids, POINTER_BYTES, |id, bytes| {
        pointers.extend(is_pointer(&bytes).then_some((id, bytes)));
    })?;
    for (path, id) in paths.into_iter().zip(ids) {
        let is_named = |pointer: &Vec<u8>| {
            content::read_file(&folder.join(path))
                .is_ok_and(|bytes| pointer.contains_str(hex::encode(Sha256::digest(bytes))))
        };
        if pointers.get(&id).is_some_and(is_named) {
            status.files.remove(path);
        }
    }
    Ok(status)
}
