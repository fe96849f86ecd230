//! A real Prometheus on loopback, whose past `promtool` has written.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
    process::Command,
    time::{SystemTime, UNIX_EPOCH},
};

use serde_json::json;
use tempfile::TempDir;

use crate::{
    certificates::Authority,
    free_port,
    process::{Process, tool},
    wait_until,
};

pub const DAY: i64 = 24 * 3600;
/// `promtool` reads a file once for each block in it, so each file holds one, of this length.
const BLOCK: i64 = 54 * 3600;
/// The password of the user `admin`, and its bcrypt hash.
pub const PASSWORD: &str = "open sesame";
const PASSWORD_HASH: &str = "$2b$04$5klu2ZSuqGuFmcTDTTtO1OVtHfxgQgif2AM.QqwEM9L4lgVtjdn8q";

/// One series. Its times are in seconds before now.
pub struct Series {
    /// Its name and labels, as they are scraped.
    pub name: String,
    pub from: i64,
    pub until: i64,
    pub interval: i64,
    /// Its value at such a time, or `None` for a gap.
    pub value: Box<dyn FnMut(i64) -> Option<f64>>,
}

impl Series {
    /// Scraped every minute, for two weeks.
    pub fn new(name: &str, labels: &str, value: impl FnMut(i64) -> Option<f64> + 'static) -> Self {
        Self {
            name: format!("{name}{{{labels}}}"),
            from: 14 * DAY,
            until: 0,
            interval: 60,
            value: Box::new(value),
        }
    }

    /// cAdvisor's two series of a container, from the cores and the MiB that it uses at each time.
    pub fn of_container(
        labels: &str,
        (from, until, interval): (i64, i64, i64),
        usage: impl Fn(i64) -> Option<(f64, f64)> + Clone + 'static,
    ) -> [Self; 2] {
        let (mut seconds, of_cpu) = (0.0, usage.clone());
        let cpu = Self::new("container_cpu_usage_seconds_total", labels, move |ago| {
            seconds += of_cpu(ago)?.0 * interval as f64;
            Some(seconds)
        });
        let memory = Self::new("container_memory_working_set_bytes", labels, move |ago| {
            Some(usage(ago)?.1 * 1048576.0)
        });
        [cpu, memory].map(|series| Self { from, until, interval, ..series })
    }
}

/// Writes the series into a folder, as the blocks of a server's store.
pub fn fill(store: &Path, mut all: Vec<Series>) {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() as i64;
    let oldest = now - all.iter().map(|series| series.from).max().unwrap_or_default();
    let draft = tempfile::NamedTempFile::new().unwrap();
    for start in (oldest - oldest % BLOCK..=now).step_by(BLOCK as usize) {
        let mut text = BufWriter::new(File::create(draft.path()).unwrap());
        for Series { name, from, until, interval, value } in &mut all {
            let times = (now - *from..=now - *until).step_by(*interval as usize);
            for time in
                times.skip_while(|time| *time < start).take_while(|time| *time < start + BLOCK)
            {
                value(now - time)
                    .iter()
                    .for_each(|value| writeln!(text, "{name} {value:.3} {time}").unwrap());
            }
        }
        writeln!(text, "# EOF").and_then(|()| text.flush()).unwrap();
        let mut promtool = Command::new(tool("promtool"));
        promtool.args([
            "tsdb",
            "create-blocks-from",
            "--quiet",
            "--max-block-duration=54h",
            "openmetrics",
        ]);
        let done = promtool.arg(draft.path()).arg(store).output().unwrap();
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    }
}

/// A running server. Only one at a time can have a store.
pub struct Prometheus {
    pub url: String,
    _process: Process,
    folder: TempDir,
}

impl Prometheus {
    /// Serves a store, with some more flags.
    pub fn start(store: &Path, flags: &str) -> Self {
        Self::start_in(tempfile::tempdir().unwrap(), "http", store, flags)
    }

    /// The same over TLS, for the user `admin` alone.
    pub fn start_guarded(store: &Path) -> Self {
        let (folder, authority) = (tempfile::tempdir().unwrap(), Authority::new());
        let (certificate, key) = authority.serving_pair("127.0.0.1");
        let config = json!({
            "tls_server_config": { "cert_file": "server.crt", "key_file": "server.key" },
            "basic_auth_users": { "admin": PASSWORD_HASH },
        });
        for (name, text) in [
            ("ca.crt", authority.pem()),
            ("server.crt", certificate),
            ("server.key", key),
            ("web.yaml", config.to_string()),
        ] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let flags = format!("--web.config.file={}/web.yaml", folder.path().display());
        Self::start_in(folder, "https", store, &flags)
    }

    fn start_in(folder: TempDir, scheme: &str, store: &Path, flags: &str) -> Self {
        let (at, address) = (folder.path(), format!("127.0.0.1:{}", free_port()));
        fs::write(at.join("config.yaml"), "{}").unwrap();
        let flags = format!(
            "--config.file={}/config.yaml --storage.tsdb.path={} --storage.tsdb.retention.time=1y \
             --storage.tsdb.max-block-duration=2h --web.listen-address={address} {flags}",
            at.display(),
            store.display()
        );
        let process = Process::start(
            "prometheus",
            &Vec::from_iter(flags.split_whitespace().map(String::from)),
            at,
        );
        let log = || fs::read_to_string(at.join("prometheus.log")).unwrap_or_default();
        wait_until("Prometheus is ready", || log().contains("ready to receive"));
        Self { url: format!("{scheme}://{address}"), _process: process, folder }
    }

    /// What has signed a guarded server's certificate.
    pub fn authority(&self) -> PathBuf {
        self.folder.path().join("ca.crt")
    }
}
