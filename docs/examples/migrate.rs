//! Moves a pool's work to another, and moves it back if that fails.
//!
//! Usage: migrate FROM TO

use poolwright_client::{
    Cluster, ConnectOptions, Control, Result,
    core::migration::{MigrationRequest, OnFailure},
};

#[tokio::main]
async fn main() -> Result<()> {
    let mut names = std::env::args().skip(1);
    let request = MigrationRequest::new(names.next(), names.next()).on_failure(OnFailure::Rollback);

    let cluster = Cluster::connect(&ConnectOptions::default()).await?;
    let control = Control::default().on_progress(|event| eprintln!("{}", event.message));
    let outcome = cluster.migrate_with(&request, &control, |plan| {
        eprintln!("Operation {} moves {} pods.", plan.id, plan.moves.len());
        Ok(())
    });
    println!("Moved {} pods.", outcome.await?.evicted.len());
    Ok(())
}
