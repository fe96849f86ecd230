//! The container to resize: how it is named, read and patched.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{ContainerResources, ResizePolicy, ScalingMode, policy::invalid};
use crate::{
    Error, ErrorKind, Result, Timestamp,
    apimachinery::names::check_name,
    codes,
    config_file::field::{Checked, InField, Invalid, period},
};

/// Asks for a container of a Deployment to be sized by a policy.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map")]
#[non_exhaustive]
pub struct ResizeRequest {
    /// The Deployment's namespace. Default: that of the context, or of the pod.
    pub namespace: Option<String>,
    /// The Deployment's name.
    pub deployment: String,
    /// The name of one of its containers or init containers.
    pub container: String,
    /// How much the container needs.
    pub policy: ResizePolicy,
    /// The time between passes, for a resizer that keeps going. Default: `10s`.
    pub poll_period: Option<String>,
    /// Take the number of nodes from the API server's `/metrics`, and read no nodes.
    pub use_metrics: bool,
    /// A ConfigMap in the same namespace whose `NannyConfiguration` overrides the policy's amounts.
    pub nanny_config_map: Option<String>,
    /// Say what would change, and write nothing.
    pub dry_run: bool,
}

impl ResizeRequest {
    /// Sizes this container of this Deployment.
    ///
    /// ```
    /// use std::time::Duration;
    /// use poolwright_core::resizer::{ResizePolicy, ResizeRequest};
    /// let policy = ResizePolicy::default().memory("64Mi").extra_memory("4Mi");
    /// let request = ResizeRequest::new("metrics-server", "server", policy)
    ///     .namespace("kube-system")
    ///     .poll_period(Duration::from_secs(30));
    /// request.validate()?;
    /// assert_eq!(request.period()?.as_secs(), 30);
    /// # Ok::<(), poolwright_core::Error>(())
    /// ```
    pub fn new(
        deployment: impl Into<String>,
        container: impl Into<String>,
        policy: ResizePolicy,
    ) -> Self {
        Self {
            deployment: deployment.into(),
            container: container.into(),
            policy,
            ..Self::default()
        }
    }
}

crate::setters! {
    ResizeRequest {
        namespace: text,
        poll_period: duration,
        use_metrics: switch,
        nanny_config_map: text,
        dry_run: switch,
    }
}

impl ResizeRequest {
    /// Checks all that can be checked without a cluster.
    pub fn validate(&self) -> Result<()> {
        Ok(self.check()?)
    }

    /// The time between passes.
    pub fn period(&self) -> Result<Duration> {
        period(self.poll_period.as_deref().unwrap_or("10s"))
    }

    pub(crate) fn check(&self) -> Checked<()> {
        self.namespace.as_deref().map(check_name).transpose().in_field("namespace")?;
        check_name(&self.deployment).in_field("deployment")?;
        check_name(&self.container).in_field("container")?;
        self.period().in_field("poll_period")?;
        if self.use_metrics && self.policy.scaling_mode != ScalingMode::NodeProportional {
            let error = invalid("the API server's metrics do not count containers".into());
            return Err(Invalid::new("use_metrics", error.with_help("drop it, or scale by nodes")));
        }
        match &self.nanny_config_map {
            Some(name) => {
                check_name(name).in_field("nanny_config_map")?;
                self.policy.check_fields().in_field("policy")
            }
            None => self.policy.rules().map(drop).in_field("policy"),
        }
    }
}

/// One container of a Deployment, as it was read.
#[derive(Clone, Debug)]
pub struct ResizeTarget {
    name: String,
    /// `containers` or `initContainers`.
    list: &'static str,
    resources: ContainerResources,
    metadata: Value,
}

impl ResizeTarget {
    /// Finds `container` in the JSON of a Deployment.
    pub fn find(deployment: &Value, container: &str) -> Result<Self> {
        let metadata = &deployment["metadata"];
        let pod = &deployment["spec"]["template"]["spec"];
        let all = ["containers", "initContainers"]
            .into_iter()
            .flat_map(|list| items(&pod[list]).iter().map(move |item| (list, item)));
        let Some((list, found)) = all.clone().find(|(_, item)| item["name"] == container) else {
            let [namespace, name] = ["namespace", "name"].map(|key| text(&metadata[key]));
            let names: Vec<_> = all.map(|(_, item)| text(&item["name"])).collect();
            let message = format!("Deployment {namespace}/{name} has no container {container:?}");
            return Err(Error::input(codes::UNKNOWN_CONTAINER, message)
                .with_help(format!("its containers are: {}", names.join(", "))));
        };
        let resources = Option::deserialize(&found["resources"]).map_err(|error| {
            let message = format!("the resources of container {container:?}: {error}");
            Error::new(ErrorKind::Cluster, codes::INVALID_QUANTITY, message).with_source(error)
        })?;
        let resources = resources.unwrap_or_default();
        Ok(Self { name: container.into(), list, resources, metadata: metadata.clone() })
    }

    /// What the Deployment's template gives the container.
    pub fn resources(&self) -> &ContainerResources {
        &self.resources
    }

    /// A strategic merge patch that sets these amounts alone, if the Deployment is still as read.
    pub fn patch(&self, amounts: &ContainerResources) -> Value {
        let mut resources = json!({"requests": amounts.requests});
        if !amounts.limits.is_empty() {
            resources["limits"] = json!(amounts.limits);
        }
        json!({
            "metadata": {"resourceVersion": self.metadata["resourceVersion"]},
            "spec": {"template": {"spec": {self.list: [{"name": self.name, "resources": resources}]}}},
        })
    }

    /// The field managers that own any of the container's amounts of `resources`, the latest first.
    pub fn managers_of<'a>(&self, resources: impl Iterator<Item = &'a str>) -> Vec<&str> {
        let keys: Vec<_> = resources.map(|name| format!("f:{name}")).collect();
        let mut owners = Vec::new();
        for (entry, fields) in self.managed_fields() {
            let owns = |list: &str| keys.iter().any(|key| fields[list].get(key).is_some());
            if owns("f:requests") || owns("f:limits") {
                owners.push((text(&entry["time"]), text(&entry["manager"])));
            }
        }
        owners.sort_by(|a, b| b.cmp(a));
        owners.into_iter().map(|(_, manager)| manager).collect()
    }

    /// When `manager` last wrote the container's resources, or else when the Deployment was made.
    pub fn last_change_by(&self, manager: &str) -> Option<Timestamp> {
        let entry =
            self.managed_fields().map(|(entry, _)| entry).find(|entry| entry["manager"] == manager);
        text(entry.map_or(&self.metadata["creationTimestamp"], |entry| &entry["time"])).parse().ok()
    }

    /// Each entry of `managedFields` that reaches into the container's resources, with that part.
    fn managed_fields(&self) -> impl Iterator<Item = (&Value, &Value)> {
        let list = format!("f:{}", self.list);
        let item = format!("k:{}", json!({"name": self.name}));
        items(&self.metadata["managedFields"]).iter().filter_map(move |entry| {
            let pod = &entry["fieldsV1"]["f:spec"]["f:template"]["f:spec"];
            Some((entry, pod[&list][&item].get("f:resources")?))
        })
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
