//! `poolwright pools`.

use poolwright_client::Scope;
use poolwright_core::{
    Result,
    pools::{Load, Pool, pools},
};

use crate::{
    context::Context,
    output::{Table, bar, group_name, or_dash},
    status::Status,
};

pub async fn run(context: &Context) -> Result<Status> {
    let report = pools(context.snapshot(Scope::Pools).await?)?;
    context.print(&report, |page| {
        let headers = [
            "POOL",
            ">NODES",
            ">CORDONED",
            ">SPOT",
            "CPU REQUESTED",
            "MEMORY REQUESTED",
            ">PRIORITY",
            "GROUPS",
        ];
        let mut table = Table::new(&headers);
        for pool in &report.pools {
            table.row(row(pool));
        }
        page.table(&table);
        page.findings(&report.findings);
    })?;
    Ok(Status::Done)
}

fn row(pool: &Pool) -> [String; 8] {
    let nodes = pool.nodes.len();
    [
        pool.name.as_deref().unwrap_or("(no pool)").into(),
        nodes.to_string(),
        pool.cordoned.to_string(),
        or_dash((pool.spot * 100).checked_div(nodes).map(|share| format!("{share}%"))),
        load(pool.cpu, 1.0, ""),
        load(pool.memory, f64::from(1 << 30), "Gi"),
        or_dash(pool.priority),
        pool.groups.iter().map(|id| group_name(id)).collect::<Vec<_>>().join(", "),
    ]
}

fn load(load: Load, unit: f64, suffix: &str) -> String {
    or_dash(load.share.zip(load.requested).map(|(share, requested)| {
        let [requested, all] = [requested, load.allocatable].map(|amount| amount.to_f64() / unit);
        format!("{} {requested:.1}/{all:.1}{suffix}", bar(share))
    }))
}
