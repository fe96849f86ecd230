//! Finding and running the control plane's programs.

use std::{
    env,
    fs::File,
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

/// The path of a program, from `KUBEBUILDER_ASSETS` or `PATH`.
pub fn tool(name: &str) -> PathBuf {
    let folders = ["KUBEBUILDER_ASSETS", "PATH"].into_iter().filter_map(env::var_os);
    folders
        .flat_map(|list| env::split_paths(&list).collect::<Vec<_>>())
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
        .unwrap_or_else(|| panic!("{name} is not in KUBEBUILDER_ASSETS or PATH; run tests/run"))
}

/// A free loopback port, below the range that outgoing connections draw from.
pub fn free_port() -> u16 {
    std::iter::repeat_with(|| fastrand::u16(12_000..32_000))
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}

/// A program that ends when this is dropped, or when the test process dies in any way.
pub(crate) struct Process(Child);

impl Process {
    pub fn start(name: &str, arguments: &[String], logs: &Path) -> Self {
        let log = File::options().create(true).append(true).open(logs.join(format!("{name}.log")));
        let mut command = Self::until_stdin_closes(r#""$@" & read -r _; kill -9 $!; wait"#);
        command.arg(tool(name)).args(arguments).stderr(log.unwrap());
        // The API server calls a webhook by its Service's name, which no proxy of the machine knows.
        command.env("NO_PROXY", "*");
        Self(command.spawn().unwrap())
    }

    /// Removes `folder` when dropped, or when the test process dies.
    pub fn owning(folder: &Path) -> Self {
        let script = r#"read -r _; rm -rf "$1" || { sleep 1; rm -rf "$1"; }"#;
        Self(Self::until_stdin_closes(script).arg(folder).stderr(Stdio::null()).spawn().unwrap())
    }

    fn until_stdin_closes(script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("trap '' INT; {script}"), "sh"]);
        command.stdin(Stdio::piped()).stdout(Stdio::null());
        command
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // This closes its stdin first.
        let _ = self.0.wait();
    }
}
