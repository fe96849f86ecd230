//! Moves a pool's work to another, and undoes that if it does not finish.
//!
//! Usage: migrate FROM TO

use poolwright_client::{
    Cluster, ConnectOptions, Control, ErrorKind, Result,
    core::{migration::MigrationRequest, undo::UndoRequest},
};

#[tokio::main]
async fn main() -> Result<()> {
    let mut names = std::env::args().skip(1);
    let mut request = MigrationRequest::default();
    request.pools.extend(names.next());
    request.to.extend(names.next());

    let cluster = Cluster::connect(&ConnectOptions::default()).await?;
    let control = Control::default().on_progress(|event| eprintln!("{}", event.message));
    let mut undo = UndoRequest::default();
    let outcome = cluster.migrate_with(&request, &control, |plan| {
        undo.id = Some(plan.id.clone());
        Ok(())
    });
    match outcome.await {
        Ok(done) => println!("Moved {} pods.", done.evicted.len()),
        Err(error) => {
            if error.kind() == ErrorKind::Incomplete {
                cluster.undo(&undo, &control).await?;
            }
            return Err(error);
        }
    }
    Ok(())
}
