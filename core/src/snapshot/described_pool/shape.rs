//! A pool as the user describes it: `new=e2-standard-8,spot,label:team=web,taint:team=web:NoSchedule`.

use super::DescribedPool;
use crate::{
    Error, Result,
    apimachinery::labels::{check_key, check_value},
    codes,
    machine_types::MachineType,
    snapshot::{Metadata, NodeTaint},
};

const FORM: &str = "write POOL=TYPE, such as new=e2-standard-8; after that may come \
                    ,spot and ,label:KEY=VALUE and ,taint:KEY=VALUE:EFFECT";

impl DescribedPool {
    pub fn from_shape(text: &str) -> Result<Self> {
        let invalid = |reason: &str| {
            Error::input(
                codes::INVALID_ARGUMENT,
                format!("{text:?} is not a pool's shape: {reason}"),
            )
            .with_help(FORM)
        };
        let (name, rest) = text.split_once('=').ok_or_else(|| invalid("it has no `=`"))?;
        let name = name.trim();
        if name.is_empty() {
            return Err(invalid("it names no pool"));
        }
        let mut parts = rest.split(',').map(str::trim);
        let machine = MachineType::named(parts.next().unwrap_or_default())?;

        let (mut spot, mut labels, mut taints) = (false, Vec::new(), Vec::new());
        for part in parts {
            let (key, value) = match part.split_once(':') {
                None if part.eq_ignore_ascii_case("spot") => {
                    spot = true;
                    continue;
                }
                Some(("label", label)) => {
                    let pair = label.split_once('=').unwrap_or((label, ""));
                    labels.push(pair);
                    (pair.0.into(), pair.1.into())
                }
                Some(("taint", taint)) => {
                    let is_effect = |it: &NodeTaint| {
                        matches!(&*it.effect, "NoSchedule" | "PreferNoSchedule" | "NoExecute")
                    };
                    let taint = NodeTaint::parse(taint)
                        .filter(is_effect)
                        .ok_or_else(|| invalid("a taint lacks its effect"))?;
                    taints.push(taint.clone());
                    (taint.key, taint.value)
                }
                _ => return Err(invalid(&format!("{part:?} is not known"))),
            };
            check_key(&key).and(check_value(&value)).map_err(|reason| invalid(&reason))?;
        }
        Ok(Self {
            is_partial: labels.is_empty(),
            metadata: Metadata {
                name: name.into(),
                labels: labels.into_iter().collect(),
                ..Metadata::default()
            },
            source: "its shape".into(),
            machine_types: [machine.name].into(),
            spot,
            taints: taints.into(),
            is_autoscaled: true,
            ..Self::default()
        })
    }
}
