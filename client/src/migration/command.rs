//! The user's shell command for an emptied node.

use std::process::{ExitStatus, Stdio};

use poolwright_core::{Error, ErrorKind, Result, codes};
use tokio::process::{Child, Command};
use tokio_util::sync::CancellationToken;

const SHELL: [&str; 2] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };

/// Its output goes to stderr, so that stdout holds only the answer. Once `stop` is cancelled, it is
/// signalled and waited for.
pub(super) async fn run(command: &str, node: &str, stop: &CancellationToken) -> Result<()> {
    let [shell, flag] = SHELL;
    let mut shell = Command::new(shell);
    shell.args([flag, command]).env("POOLWRIGHT_NODE", node);
    shell.stdin(Stdio::null()).stdout(std::io::stderr()).kill_on_drop(true);
    // A shell passes no signal on to its children, so they all get a process group to be sent it.
    #[cfg(unix)]
    shell.process_group(0);
    let status = async {
        let mut child = shell.spawn()?;
        match stop.run_until_cancelled(child.wait()).await {
            Some(status) => status,
            None => terminate(&mut child).await,
        }
    };
    let cause = match status.await {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => status.to_string(),
        Err(error) => error.to_string(),
    };
    let message = format!("the command for the node {node} failed ({cause})");
    Err(Error::new(ErrorKind::Incomplete, codes::AFTER_NODE_FAILED, message)
        .with_help("mend the cause, and run the drain again to carry on from that node"))
}

#[cfg(unix)]
async fn terminate(child: &mut Child) -> std::io::Result<ExitStatus> {
    use std::time::Duration;

    use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

    /// In a container with no init, the shell's children stay in its group as zombies for good.
    const CHILDREN_PATIENCE: Duration = Duration::from_secs(30);

    let Some(group) = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) else {
        return child.wait().await;
    };
    kill_process_group(group, Signal::TERM)?;
    let status = child.wait().await;
    let children = async {
        while test_kill_process_group(group).is_ok() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    let _ = tokio::time::timeout(CHILDREN_PATIENCE, children).await;
    status
}

#[cfg(not(unix))]
async fn terminate(child: &mut Child) -> std::io::Result<ExitStatus> {
    child.start_kill()?;
    child.wait().await
}
