//! Divides one budget among the digests of a briefing.

use super::digest::Digest;

/// The least that one run's digest is given: its heading and a few lines.
const LEAST_BYTES: usize = 500;

/// Each digest gets the least, and a share of the rest: a failure four times as much as another
/// run. The shortest go first, so that what they leave goes to the longer ones.
pub(super) fn share_out(digests: &[Digest], budget: usize) -> Vec<String> {
    let weight = |digest: &Digest| {
        if digest.run.status().is_failure() {
            4
        } else {
            1
        }
    };
    let mut order: Vec<_> = digests.iter().enumerate().collect();
    order.sort_by_cached_key(|(_, digest)| digest.write(budget).len() / weight(digest));
    let mut spare = budget - LEAST_BYTES * digests.len();
    let mut weights: usize = digests.iter().map(weight).sum();
    let mut texts = vec![String::new(); digests.len()];
    for (index, digest) in order {
        texts[index] = digest.write(LEAST_BYTES + spare * weight(digest) / weights);
        spare = (spare + LEAST_BYTES).saturating_sub(texts[index].len());
        weights -= weight(digest);
    }
    texts
}
