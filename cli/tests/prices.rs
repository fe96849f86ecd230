//! `prices update`, against a stand-in for the Billing Catalog on loopback.
#![allow(clippy::unwrap_used)]

use std::{fs, thread::JoinHandle};

use poolwright_client::{
    Control,
    cost::{FetchPricesRequest, fetch_prices},
};
use poolwright_harness::{
    Program,
    catalog::{Reply, page, serve},
    poolwright,
};
use serde_json::json;

fn catalog(replies: Vec<Reply>) -> (Program, JoinHandle<Vec<String>>) {
    let (endpoint, server) = serve(replies);
    (poolwright!("prices update --endpoint").arg(endpoint), server)
}

#[test]
fn it_follows_pages_and_tries_again() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (update, server) = catalog(vec![
        page("Autopilot Arm Pod CPU (r1)", ""),
        page("Nvidia L4 GPU running in X", "a+b/="),
        (503, json!({})),
        page("Nvidia Tesla T4 GPU running in X", ""),
    ]);
    update
        .arg(file.path())
        .env("GOOGLE_OAUTH_ACCESS_TOKEN", "s3cret\n")
        .exits(0)
        .stdout_has("Wrote 3 rates");
    assert!(fs::read_to_string(file).unwrap().ends_with("gpu/nvidia-tesla-t4,r1,1.25,\n"));
    let last = server.join().unwrap().pop().unwrap();
    assert!(
        last.contains("6F81-5844-456A/skus?") && last.contains("pageToken=a%2Bb%2F%3D"),
        "{last}"
    );
    assert!(last.contains("authorization: Bearer s3cret"));
}

#[test]
fn a_failure_leaves_the_old_file_and_never_shows_the_key() {
    let refusal = (403, json!({ "error": { "message": "the key s3cret is not valid" } }));
    let first = || page("Autopilot Arm Pod CPU (r1)", "again");
    for (replies, cause) in [
        (vec![first(), refusal], "is not valid"),
        (vec![first(), (200, json!({ "skus": "s3cret" }))], "invalid-catalog"),
        (vec![first(), first()], "never end"),
        (vec![(200, json!({})); 2], "no rate"),
    ] {
        let (file, (update, server)) = (tempfile::NamedTempFile::new().unwrap(), catalog(replies));
        fs::write(&file, "old").unwrap();
        let failed =
            update.arg(file.path()).line("-vv --api-key s3cret").exits(1).stderr_has(cause);
        assert!(
            !failed.stderr.contains("s3cret") && server.join().unwrap()[0].contains("&key=s3cret")
        );
        assert_eq!(fs::read(file).unwrap(), b"old");
    }
    catalog(Vec::new()).0.exits(2).stderr_has("no-credentials");
}

#[tokio::test]
async fn the_key_stays_out_of_a_program_that_logs_everything() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let everything = tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE);
    everything.with_writer(log.reopen().unwrap()).init();
    let (endpoint, _server) = serve(vec![page("Autopilot Arm Pod CPU (r1)", ""); 2]);
    let mut request = FetchPricesRequest::default();
    (request.api_key, request.endpoint) = (Some("s3cret".into()), Some(endpoint));
    fetch_prices(&request, &Control::default()).await.unwrap();
    let log = fs::read_to_string(log).unwrap();
    assert!(log.contains("DEBUG") && !log.contains("s3cret"), "{log}");
}
