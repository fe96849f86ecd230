//! A drain, one batch of nodes after another.

use std::{
    process::Stdio,
    time::{Duration, SystemTime},
};

use poolwright_core::{
    Error, ErrorKind, Result, Snapshot, codes,
    migration::{Approval, DrainRequest, Migration},
    steps::{AfterFailure, DrainWork, NodeEdit, Run},
};
use tokio::process::Command;

use super::{deadline::Deadline, driver::Driver};
use crate::{Cluster, Control, Scope, Step, operation_log::LiveEntry};

const SHELL: [&str; 2] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };

/// A drain that is under way.
struct Drain<'a> {
    cluster: &'a Cluster,
    request: &'a DrainRequest,
    approved: Option<&'a Approval>,
    control: &'a Control,
    work: &'a DrainWork,
    live_entry: &'a LiveEntry,
    timeout: Option<Duration>,
    answer: Migration,
    /// The run of the latest batch.
    run: Option<Run>,
}

impl Cluster {
    /// Empties some nodes with all the care of [`migrate`](Self::migrate), and succeeds once the
    /// replacements are Ready. The nodes stay cordoned, and `undo` uncordons them.
    ///
    /// ```no_run
    /// # async fn example(cluster: poolwright_client::Cluster) -> poolwright_client::Result<()> {
    /// use poolwright_client::{Control, core::migration::DrainRequest};
    /// let request = DrainRequest::default().zones(["europe-west1-b"]);
    /// let done = cluster.drain(&request, &Control::default()).await?;
    /// println!("moved {} pods", done.evicted.len());
    /// # Ok(()) }
    /// ```
    pub async fn drain(&self, request: &DrainRequest, control: &Control) -> Result<Migration> {
        self.run_drain(request, None, control, |_| Ok(())).await
    }

    pub(super) async fn run_drain(
        &self,
        request: &DrainRequest,
        approved: Option<&Approval>,
        control: &Control,
        review: impl FnOnce(&Migration) -> Result<()>,
    ) -> Result<Migration> {
        let timeout = request.check()?;
        let deadline = Deadline::new(timeout);
        let snapshot = control.run(deadline.bound(self.read_for_drain())).await?;
        approved.map(|approved| approved.check_cluster(&snapshot)).transpose()?;
        let work = DrainWork::new(&snapshot, request, SystemTime::now())?;
        let answer = work.preview(&snapshot)?;
        approved.map(|approved| approved.check(&answer.approval)).transpose()?;
        review(&answer)?;
        if request.dry_run {
            return Ok(answer);
        }
        answer.require_clear()?;
        control.run(deadline.bound(self.require_drain_rights(&answer, work.is_rolling))).await?;

        let is_idle = answer.is_idle() && !work.is_rolling && !work.operation.is_unfinished();
        let live_entry = &LiveEntry::new(work.operation.log_entry());
        let mut drain = Drain {
            cluster: self,
            request,
            approved,
            control,
            work: &work,
            live_entry,
            timeout,
            answer,
            run: None,
        };
        drain.answer.stayed.clear();
        let batches = drain.run_batches(snapshot, deadline);
        let outcome = if is_idle { batches.await } else { self.logged(live_entry, batches).await };
        match outcome {
            Ok(()) => Ok(drain.answer),
            Err(error) => Err(drain.handle_failure(error).await),
        }
    }
}

impl Drain<'_> {
    async fn run_batches(&mut self, snapshot: Snapshot, deadline: Deadline) -> Result<()> {
        let Self { cluster, control, work, .. } = *self;
        if work.is_rolling {
            let all = work.batches.concat();
            control
                .run(deadline.bound(self.edit_nodes(&snapshot, &all, NodeEdit::AwaitDrain)))
                .await?;
        }
        let mut first = Some((snapshot, deadline));
        for (index, nodes) in work.batches.iter().enumerate() {
            let (snapshot, deadline) = match first.take() {
                Some(first) => first,
                None => {
                    let deadline = Deadline::new(self.timeout);
                    (control.run(deadline.bound(cluster.read_for_drain())).await?, deadline)
                }
            };
            self.run_batch(snapshot, index, &deadline).await?;
            if work.is_rolling && !self.answer.stayed.is_empty() {
                let message = "some pods have stayed, so the drain goes no further";
                return Err(Error::new(ErrorKind::Incomplete, codes::PODS_REMAIN, message)
                    .with_help("move them, and run the same command again")
                    .with_findings(self.answer.findings.clone()));
            }
            for node in nodes.iter().filter(|_| work.is_rolling) {
                control.run(self.end_turn(node)).await?;
            }
        }
        Ok(())
    }

    async fn run_batch(
        &mut self,
        snapshot: Snapshot,
        index: usize,
        deadline: &Deadline,
    ) -> Result<()> {
        let Self { cluster, control, work, live_entry, .. } = *self;
        let batch = work.batch(&snapshot, index)?;
        if index > 0
            && let Err(blocked) = batch.answer.require_clear()
        {
            let message = "the next nodes cannot be drained as the cluster stands now";
            return Err(Error::new(ErrorKind::Incomplete, codes::PODS_REMAIN, message)
                .with_help("mend this, and run the same command again")
                .with_findings(blocked.findings().to_vec()));
        }
        let prepare = cluster.prepare_run(&snapshot, &batch, self.approved);
        let run = self.run.insert(control.run(deadline.bound(prepare)).await?);
        drop(batch);
        drop(snapshot);
        Driver::new(cluster, run, &work.operation, control, live_entry).drive(deadline).await?;
        run.conclude(&mut self.answer)
    }

    /// Runs the user's command for an emptied node, and marks the node as done.
    async fn end_turn(&self, node: &String) -> Result<()> {
        if let Some(command) = &self.request.after_node
            && DrainWork::is_ready_for_command(&self.cluster.snapshot(Scope::Pools).await?, node)?
        {
            let message = format!("running the command for Node {node}");
            self.control.report(Step::Changed, format!("Node {node}"), message, (0, 0));
            run_command(command, node).await?;
        }
        let snapshot = self.cluster.snapshot(Scope::Nodes).await?;
        self.edit_nodes(&snapshot, std::slice::from_ref(node), NodeEdit::EndTurn).await
    }

    async fn edit_nodes(
        &self,
        snapshot: &Snapshot,
        names: &[String],
        edit: NodeEdit,
    ) -> Result<()> {
        let mut jobs = Vec::new();
        for node in snapshot.nodes().iter().filter(|node| names.iter().any(|it| it == node.name()))
        {
            let job = self.cluster.edit_node(node, &self.work.operation, edit);
            jobs.push((format!("Node {}", node.name()), job));
        }
        self.cluster.each("taint", jobs, |_, _, _| {}).await
    }

    async fn handle_failure(self, error: Error) -> Error {
        let Some(run) = &self.run else { return error };
        // Pods cannot be sent back to a node, so all that a rollback can do is to uncordon it.
        let mut is_reverted = false;
        if run.after_failure(&error) != AfterFailure::Stop {
            let undone = self.cluster.undo_if_recorded(run.operation().id(), self.control).await;
            is_reverted = undone
                .inspect_err(|cause| tracing::warn!("it could not all be put back: {cause}"))
                .is_ok();
        }
        run.describe_failure(error, is_reverted)
    }
}

/// Its output goes to stderr, so that stdout holds only the answer.
async fn run_command(command: &str, node: &str) -> Result<()> {
    let [shell, flag] = SHELL;
    let status = Command::new(shell)
        .args([flag, command])
        .env("POOLWRIGHT_NODE", node)
        .stdin(Stdio::null())
        .stdout(std::io::stderr())
        .kill_on_drop(true)
        .status()
        .await;
    let cause = match status {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => status.to_string(),
        Err(error) => error.to_string(),
    };
    let message = format!("the command for the node {node} failed ({cause})");
    Err(Error::new(ErrorKind::Incomplete, codes::AFTER_NODE_FAILED, message)
        .with_help("mend the cause, and run the drain again to carry on from that node"))
}
