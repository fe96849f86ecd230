//! Running the program under test, cut off from the machine's own kubeconfig.

use std::{
    ffi::OsStr,
    io::{Read, Seek, Write},
    path::Path,
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::{Api, ControlPlane, fixtures::RUN_LEASE, tool, wait_until};

/// A [`Program`] for the `poolwright` binary that Cargo built for this test or benchmark.
#[macro_export]
macro_rules! poolwright {
    () => {
        $crate::Program::new(env!("CARGO_BIN_EXE_poolwright"))
    };
    ($line:expr) => {
        $crate::poolwright!().line(&$line)
    };
}

/// Variables that would change what the program does or prints.
const INHERITED_SETTINGS: [&str; 10] = [
    "KUBERNETES_SERVICE_HOST",
    "CLICOLOR_FORCE",
    "GOOGLE_API_KEY",
    "GOOGLE_OAUTH_ACCESS_TOKEN",
    "MY_POD_NAMESPACE",
    "POD_NAME",
    "POD_NAMESPACE",
    "POOLWRIGHT_JOB",
    "POOLWRIGHT_PROMETHEUS_PASSWORD",
    "POOLWRIGHT_PROMETHEUS_TOKEN",
];

/// A command to run.
pub struct Program(pub Command);

impl Program {
    pub fn new(path: impl AsRef<OsStr>) -> Self {
        let mut command = Command::new(path);
        command.env("KUBECONFIG", "/nonexistent").env("HOME", "/nonexistent");
        // As root, kubectl would create that folder for its cache, wherever a script calls it.
        command.env("KUBECACHEDIR", "/dev/null");
        for name in INHERITED_SETTINGS {
            command.env_remove(name);
        }
        command.stdin(Stdio::null());
        Self(command)
    }

    /// Adds arguments, split at white space.
    pub fn line(mut self, line: &str) -> Self {
        self.0.args(line.split_whitespace());
        self
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.0.arg(argument);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    /// Runs it with SIGHUP's usual effect, even if the tests themselves run under `nohup`.
    pub fn with_default_signals(self) -> Self {
        let mut wrapped = Self::new("env").arg("--default-signal=HUP");
        wrapped.0.arg(self.0.get_program()).args(self.0.get_args());
        wrapped.0.envs(self.0.get_envs().filter_map(|(name, value)| Some((name, value?))));
        wrapped
    }

    /// Points it at a cluster.
    pub fn on(self, kubeconfig: impl AsRef<Path>) -> Self {
        self.env("KUBECONFIG", kubeconfig.as_ref())
    }

    pub fn stdin(mut self, bytes: impl AsRef<[u8]>) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(bytes.as_ref()).and_then(|()| file.rewind()).unwrap();
        self.0.stdin(file);
        self
    }

    pub fn start(mut self) -> Running {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        self.0.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        Running { child: self.0.spawn().unwrap(), stdout, stderr }
    }

    /// Starts it with all three streams on a terminal, which so holds all that it prints.
    #[cfg(unix)]
    pub fn start_on(mut self, terminal: &crate::Terminal) -> Running {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        self.0.stdin(terminal.stdio()).stdout(terminal.stdio()).stderr(terminal.stdio());
        Running { child: self.0.spawn().unwrap(), stdout, stderr }
    }

    #[track_caller]
    pub fn run(self) -> Finished {
        self.start().wait()
    }

    /// Runs it, and checks its exit status.
    #[track_caller]
    pub fn exits(self, status: i32) -> Finished {
        self.run().exits(status)
    }
}

impl ControlPlane {
    /// kubectl, aimed at this control plane.
    pub fn kubectl(&self, line: &str) -> Program {
        let kubectl = Program::new(tool("kubectl")).line(line).env("HOME", self.folder());
        kubectl.env("KUBECACHEDIR", self.folder().join("cache")).on(self.kubeconfig())
    }
}

impl Api {
    /// Ends a run with `kill -9`, and spares the next one the wait for its turn to expire.
    pub fn kill(&self, running: Running) {
        let process = running.id();
        drop(running);
        self.age_turn_of(process);
    }

    /// Makes the Lease look long abandoned, if this process, which has ended, still holds it.
    pub fn age_turn_of(&self, process: u32) {
        let is_its = |lease: &Value| {
            let holder = lease["spec"]["holderIdentity"].as_str().unwrap_or_default();
            holder.split(|it: char| !it.is_alphanumeric()).any(|word| word == process.to_string())
        };
        wait_until("the Lease has aged", || {
            let Some(lease) = self.find(RUN_LEASE).filter(is_its) else { return true };
            let aged = json!({
                "metadata": { "resourceVersion": lease["metadata"]["resourceVersion"] },
                "spec": { "renewTime": "2020-01-01T00:00:00.000000Z", "leaseDurationSeconds": 1 },
            });
            self.try_send("PATCH", RUN_LEASE, &aged).is_ok()
        });
    }
}

/// A running command. Dropping it is `kill -9`.
pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Sends a signal, such as `TERM`.
    pub fn signal(&self, name: &str) {
        let kill = Command::new("sh").args(["-c", &format!("kill -{name} {}", self.id())]).status();
        assert!(kill.unwrap().success());
    }

    /// What it has written to stderr so far.
    pub fn stderr(&self) -> String {
        read(&self.stderr)
    }

    /// Waits until it has written `text` to stderr.
    #[track_caller]
    pub fn says(&mut self, text: &str) {
        wait_until(&format!("it says {text:?}"), || {
            !self.is_running() || self.stderr().contains(text)
        });
        assert!(
            self.stderr().contains(text),
            "it ended without {text:?}:\n{}{}",
            read(&self.stdout),
            self.stderr()
        );
    }

    /// Waits until `condition` holds, which must be before the command ends.
    #[track_caller]
    pub fn runs_until(&mut self, what: &str, mut condition: impl FnMut() -> bool) {
        let mut holds = false;
        wait_until(what, || {
            holds = condition();
            holds || !self.is_running()
        });
        assert!(holds, "it ended before {what}:\n{}{}", read(&self.stdout), self.stderr());
    }

    #[track_caller]
    pub fn wait(mut self) -> Finished {
        wait_until("the command ends", || !self.is_running());
        let status = self.child.wait().unwrap().code();
        Finished { status, stdout: read(&self.stdout), stderr: read(&self.stderr) }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn read(file: &NamedTempFile) -> String {
    let mut bytes = Vec::new();
    file.reopen().unwrap().read_to_end(&mut bytes).unwrap();
    String::from_utf8_lossy(&bytes).into()
}

/// How a command ended.
#[derive(Debug)]
pub struct Finished {
    /// `None` if a signal killed it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{self}");
        self
    }

    /// Checks that it printed `text` on stdout.
    #[track_caller]
    pub fn stdout_has(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "{text:?} is not on stdout:{self}");
        self
    }

    /// Checks that it printed `text` on stderr.
    #[track_caller]
    pub fn stderr_has(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{text:?} is not on stderr:{self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:{self}"))
    }
}

impl std::fmt::Display for Finished {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "\n--- stdout\n{}--- stderr\n{}", self.stdout, self.stderr)
    }
}
