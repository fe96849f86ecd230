//! Ending an operation for good.

use std::time::SystemTime;

use poolwright_core::{
    Result,
    snapshot::{Kind, Node},
    steps::FinishWork,
    undo::{FinishRequest, Finished},
};

use crate::{
    Cluster, Control, Scope,
    api::{CONFLICT_RETRIES, Path},
    undo::path,
};

impl Cluster {
    /// Checks that an operation's old nodes are empty, and removes its undo records. It can no
    /// longer be undone after that. The answer has the provider's commands to remove the pools.
    pub async fn finish(&self, request: &FinishRequest, control: &Control) -> Result<Finished> {
        control.run(self.clear_records(request, control)).await
    }

    async fn clear_records(&self, request: &FinishRequest, control: &Control) -> Result<Finished> {
        let (pods, records) = tokio::try_join!(self.snapshot(Scope::Pools), self.read_records())?;
        let work = FinishWork::new(&pods, &records, request, SystemTime::now())?;
        if request.dry_run {
            return Ok(work.answer);
        }
        let any = |object| match path(object) {
            _ if object.kind == Kind::Node => ("patch", Path::of(Kind::Node)),
            named => ("patch", named),
        };
        let mut needs: Vec<_> = work.objects.iter().map(any).collect();
        needs.dedup();
        self.api.require(&needs).await?;
        // Once the last record has gone, nothing would show that a checkpoint is left.
        self.delete_checkpoint(&request.id).await?;
        let mut jobs = Vec::new();
        for object in &work.objects {
            let clear = |object: &Node| Ok(work.clear(object));
            let edit =
                async move { self.api.edit(&path(object), None, CONFLICT_RETRIES, clear).await };
            jobs.push((object.to_string(), edit));
        }
        self.each("clear", jobs, |object, _, count| control.report_change(object, count)).await?;
        self.add_to_log(&work.entry).await;
        Ok(work.answer)
    }
}
