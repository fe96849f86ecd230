//! Tells JSON from YAML, and hands a dump to the reader for it.

use std::io::Read;

use flate2::read::MultiGzDecoder;

use super::{SnapshotBuilder, builder::unreadable, json, yaml};
use crate::{
    Error, Result, codes,
    parsing::encoding::{Encoding, decode},
};

const MAX_UTF16_BYTES: u64 = 768 << 20;
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

impl SnapshotBuilder {
    /// Reads what `kubectl get -o json` or `-o yaml` writes: lists, single objects or several
    /// documents. It also reads `kubectl cluster-info dump`, the clouds' descriptions of pools, and
    /// any of those in gzip. UTF-8 is streamed. Kinds that poolwright has no use for are skipped.
    ///
    /// A dump of another cluster than those read before is refused.
    pub fn read(&mut self, mut source: impl Read) -> Result<()> {
        let (nodes, pods) = (self.snapshot.nodes.len(), self.snapshot.pods.len());
        self.read_dyn(&mut source, true)?;
        self.origins.add(&self.snapshot.nodes[nodes..], &self.snapshot.pods[pods..])
    }

    /// Reads one more page of what an API server lists.
    #[doc(hidden)]
    pub fn read_page(&mut self, mut json: &[u8]) -> Result<()> {
        // A server's lists are as long as its cluster is large, so the limit on dumps is not for them.
        self.objects = 0;
        self.read_dyn(&mut json, false)
    }

    fn read_dyn(&mut self, source: &mut dyn Read, may_be_gzip: bool) -> Result<()> {
        let mut bytes = Vec::new();
        source.take(4096).read_to_end(&mut bytes).map_err(unreadable)?;
        if may_be_gzip && bytes.starts_with(GZIP_MAGIC) {
            return self.read_dyn(&mut MultiGzDecoder::new(bytes.as_slice().chain(source)), false);
        }
        if Encoding::detect(&bytes).is_utf8() {
            return self.read_utf8(&bytes, source);
        }
        // In steps, because doubling the buffer could take more memory than the limit promises.
        while bytes.len() as u64 <= MAX_UTF16_BYTES {
            let step = bytes.len().min(32 << 20);
            bytes.try_reserve_exact(step + 1).map_err(|error| unreadable(error.into()))?;
            if source.take(step as u64).read_to_end(&mut bytes).map_err(unreadable)? == 0 {
                break;
            }
        }
        if bytes.len() as u64 > MAX_UTF16_BYTES {
            return Err(Error::input(codes::INPUT_TOO_LARGE, "UTF-16 input is limited to 768 MiB")
                .with_help("save it as UTF-8, which is streamed"));
        }
        self.read_utf8(decode(&bytes)?.as_bytes(), &mut std::io::empty())
    }

    fn read_utf8(&mut self, start: &[u8], rest: &mut dyn Read) -> Result<()> {
        let read = if json::is_start(start) { json::read } else { yaml::read };
        read(self, &mut start.chain(rest))
    }
}
