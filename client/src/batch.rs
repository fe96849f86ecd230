//! The same work on many objects at once.

use futures::{StreamExt, stream};
use poolwright_core::{Error, ErrorKind, Finding, Result, codes, text::some_of};

use crate::Cluster;

impl Cluster {
    /// Runs each object's job, and tells `on_done` of each success with how many are done, out of
    /// all. One failure does not stop the others; the error then lists what is left.
    pub(crate) async fn each<T, F: Future<Output = Result<T>>>(
        &self,
        verb: &str,
        jobs: Vec<(String, F)>,
        mut on_done: impl FnMut(String, T, (usize, usize)),
    ) -> Result<()> {
        let (objects, jobs): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
        let total = objects.len();
        let mut done = 0;
        let mut left: Vec<_> = objects.into_iter().map(|object| Some((object, None))).collect();
        let numbered: Vec<_> = jobs.into_iter().enumerate().map(numbered).collect();
        let mut outcomes = stream::iter(numbered).buffer_unordered(self.concurrency);
        while let Some((index, outcome)) = outcomes.next().await {
            let Some((object, _)) = left.get_mut(index).and_then(Option::take) else { continue };
            match outcome {
                Ok(value) => {
                    done += 1;
                    on_done(object, value, (done, total));
                }
                Err(error) if total == 1 => return Err(error),
                Err(error) => {
                    // Each of the rest would take as long to find that out.
                    let is_hopeless =
                        matches!(error.code(), codes::UNREACHABLE | codes::UNAUTHORIZED);
                    left[index] = Some((object, Some(error)));
                    if is_hopeless {
                        break;
                    }
                }
            }
        }
        let left: Vec<_> = left.into_iter().flatten().collect();
        if left.is_empty() { Ok(()) } else { Err(partly_done(verb, left, total)) }
    }
}

async fn numbered<F: Future>((index, job): (usize, F)) -> (usize, F::Output) {
    (index, job.await)
}

fn partly_done(verb: &str, left: Vec<(String, Option<Error>)>, total: usize) -> Error {
    let names: Vec<_> = left.iter().map(|(object, _)| object.clone()).collect();
    let message = format!("could not {verb} {} of {total}: {}", left.len(), some_of(&names));
    let explain = |(object, error): (String, Option<Error>)| {
        let cause = error.as_ref().map_or("given up on, as the server is lost", Error::message);
        Finding::error(codes::NOT_DONE, cause).on(object)
    };
    Error::new(ErrorKind::Incomplete, codes::PARTLY_DONE, message)
        .with_help("the rest is done; run the same command again to finish")
        .with_findings(left.into_iter().map(explain).collect())
}
