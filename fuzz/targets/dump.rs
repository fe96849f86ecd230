//! Whatever reads as a dump can be saved and read again.
#![no_main]

use poolwright_core::snapshot::SnapshotBuilder;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut builder = SnapshotBuilder::default();
    if let Ok(snapshot) = builder.read(bytes).and_then(|()| builder.finish(&Default::default())) {
        let mut saved = Vec::new();
        snapshot.save(&mut saved).unwrap();
        SnapshotBuilder::default().read(&saved[..]).unwrap();
    }
});
