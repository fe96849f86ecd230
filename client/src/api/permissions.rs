//! Asking the server what we may do, before the first write.

use futures::{StreamExt, TryStreamExt, stream};
use poolwright_core::{
    Error, ErrorKind, Result, codes,
    steps::{Write, options::CONTEXT},
};
use serde_json::{Value, json};

use super::{Api, Call, Failure, Path};

const PARALLEL_REVIEWS: usize = 16;

/// The permission that a write to the object at `path` takes.
pub(crate) fn need(path: Path, write: &Write) -> (&'static str, Path) {
    match write {
        Write::Create(_) => ("create", Path { name: None, ..path }),
        Write::Patch(_) | Write::StrategicPatch(_) => ("patch", path),
        Write::Delete(_) => ("delete", path),
    }
}

impl Api {
    /// Fails, naming every verb and resource that is not allowed.
    pub async fn require(&self, needs: &[(&'static str, Path)]) -> Result<()> {
        let reviews: Vec<_> = needs.iter().map(|(verb, path)| self.may(verb, path)).collect();
        let allowed: Vec<bool> =
            stream::iter(reviews).buffered(PARALLEL_REVIEWS).try_collect().await?;
        let missing = needs.iter().zip(allowed).filter(|(_, allowed)| !allowed);
        let missing: Vec<_> = missing.map(|((verb, path), _)| format!("{verb} {path}")).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let message = format!("you are not allowed to {}", missing.join(", or to "));
        Err(Error::new(ErrorKind::Cluster, codes::FORBIDDEN, message).with_help(format!(
            "nothing was changed; ask for a role that grants that, or use another {CONTEXT}"
        )))
    }

    /// Whether we may make temporary objects at this path.
    pub async fn may_create_and_delete(&self, path: &Path) -> Result<bool, Failure> {
        let (create, delete) =
            tokio::try_join!(self.may("create", path), self.may("delete", path))?;
        Ok(create && delete)
    }

    pub async fn may(&self, verb: &str, path: &Path) -> Result<bool, Failure> {
        let spec = if path.is_resource() {
            json!({ "resourceAttributes": {
                "verb": verb,
                "group": path.group(),
                "resource": path.plural,
                "subresource": path.role_subresource(),
                "namespace": path.namespace,
                "name": path.name,
            }})
        } else {
            json!({ "nonResourceAttributes": { "verb": verb, "path": path.url() } })
        };
        let review = json!({
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SelfSubjectAccessReview",
            "spec": spec,
        });
        let reviews = Path::new("authorization.k8s.io/v1", "selfsubjectaccessreviews");
        let answer: Value = self.send(Call::create(&reviews, &review)).await?;
        Ok(answer["status"]["allowed"] == true)
    }
}
