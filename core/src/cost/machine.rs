//! What a node is, and what that machine costs.

use super::{
    GIB, Rates,
    card::{CARD, PricedType},
    market::{Market, region_of_zone},
    rates::Quote,
};
pub(super) use crate::apimachinery::resources::GPU;
use crate::{
    apimachinery::resources::{CPU, MEMORY},
    machine_types::{MachineType, Provider},
    snapshot::{CAPACITY_TYPE_LABEL, Node},
};
pub(super) const ACCELERATOR: &str = "cloud.google.com/gke-accelerator";
pub(super) const ACCELERATOR_COUNT: &str = "cloud.google.com/gke-accelerator-count";
pub(super) const CLIENTS_PER_GPU: &str = "cloud.google.com/gke-max-shared-clients-per-gpu";

/// Why an Autopilot node has no price.
pub(super) const BILLED_BY_POD: &str = "GKE Autopilot, which bills by pod and not by node";

/// A price, or why there is none.
pub(super) type Priced<'a> = Result<Quote<'a>, String>;

/// What EKS Auto Mode charges for a node, as a share of its type's on-demand list price.
const AUTO_MODE_FEE: f64 = 0.12;

/// What a node costs an hour if no commitment covers it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Price<'a> {
    pub quote: Quote<'a>,
    /// The dollars that sustained use takes off that.
    pub sustained_use: f64,
    /// The dollars that its platform adds.
    pub fee: f64,
}

impl Price<'_> {
    pub fn hourly(&self) -> f64 {
        self.quote.hourly - self.sustained_use + self.fee
    }
}

impl Node {
    /// Whether Karpenter launched it into a capacity reservation, which is billed even when empty.
    pub(crate) fn is_reserved(&self) -> bool {
        self.label(CAPACITY_TYPE_LABEL) == Some("reserved")
    }

    pub(super) fn is_windows(&self) -> bool {
        self.label("kubernetes.io/os") == Some("windows")
    }

    pub(crate) fn machine_type(&self) -> Option<&str> {
        self.first_label(&["node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"])
    }

    /// From its region label or, failing that, from a zone named as on GCP or AWS.
    pub(crate) fn region(&self) -> Option<&str> {
        let keys = ["topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region"];
        self.first_label(&keys).or_else(|| region_of_zone(self.zone()?))
    }

    pub(super) fn accelerator(&self) -> Option<&str> {
        let built_in = || Some(self.built_in_gpus()?.0);
        self.first_label(&[
            ACCELERATOR,
            "cloud.google.com/gke-tpu-accelerator",
            "k8s.amazonaws.com/accelerator",
            "karpenter.k8s.aws/instance-gpu-name",
            "nvidia.com/gpu.product",
        ])
        .or_else(built_in)
    }

    /// Its physical GPUs. Time-sharing makes a node offer each of them several times.
    pub(super) fn gpus(&self) -> Option<f64> {
        let count = |keys| self.first_label(keys)?.parse::<u16>().ok().filter(|n| *n > 0);
        let built_in = || Some(MachineType::listed(self.machine_type()?)?.gpus?.1);
        count(&[ACCELERATOR_COUNT, "nvidia.com/gpu.count"])
            .map(f64::from)
            .or_else(built_in)
            .or_else(|| {
                let clients = count(&[CLIENTS_PER_GPU]).map_or(1.0, f64::from);
                let offered = self.capacity_of(GPU).max(self.offered_gpus());
                Some((offered / clients).ceil()).filter(|gpus| *gpus > 0.0)
            })
    }

    /// Its capacity or, where a hand-made node gives none, what it can allocate.
    pub(super) fn capacity_of(&self, resource: &str) -> f64 {
        let size = self.status.capacity.get(resource).or(self.status.allocatable.get(resource));
        size.unwrap_or_default().to_f64().max(0.0)
    }

    /// What pods may ask for or, where a hand-made node does not say, its capacity.
    pub(super) fn allocatable_of(&self, resource: &str) -> f64 {
        self.status
            .allocatable
            .get(resource)
            .map_or(self.capacity_of(resource), |room| room.to_f64())
    }

    pub(super) fn market(&self) -> Market<'_> {
        Market { region: self.region().unwrap_or_default(), spot: self.is_spot() }
    }

    /// The model and the count of the GPUs that come with its type. Google's rates go by these.
    fn built_in_gpus(&self) -> Option<(&'static str, f64)> {
        MachineType::listed(self.machine_type()?)
            .filter(|known| known.provider == Provider::Gcp)?
            .gpus
    }

    fn first_label(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.label(key).filter(|value| !value.is_empty()))
    }
}

impl Rates {
    /// A node's price, or why there is none.
    pub(super) fn node(&self, node: &Node, pool: Option<&str>) -> Result<Price<'_>, String> {
        let market = node.market();
        let of_pool = |pool: &str| self.given(&format!("pool/{}", pool.to_lowercase()), market);
        if let Some(quote) = pool.and_then(of_pool) {
            return Ok(Price { quote, ..Price::default() });
        }
        if node.is_autopilot() {
            return Err(BILLED_BY_POD.into());
        }
        let quote = self
            .by_type(node, market)
            .or_else(|reason| self.by_capacity(node, market).unwrap_or(Err(reason)))?;
        let name = node.machine_type().unwrap_or_default();
        let mut price = self.with_sustained_use(quote, name, market);
        if node.label("eks.amazonaws.com/compute-type") == Some("auto") {
            let on_demand = self.machine(name, Market { spot: false, ..market });
            price.fee = on_demand.unwrap_or(quote).hourly * AUTO_MODE_FEE;
        }
        Ok(price)
    }

    /// Takes off what Google does for a whole month of a machine type, and of an N1's GPUs.
    pub(super) fn with_sustained_use<'q>(
        &self,
        quote: Quote<'q>,
        machine_type: &str,
        market: Market<'_>,
    ) -> Price<'q> {
        let share = match machine_type.split_once('-') {
            _ if market.spot || self.no_sustained_use => 0.0,
            Some(("n1" | "custom" | "m1" | "m2" | "f1" | "g1", _)) => 0.3,
            Some(("n2" | "n2d" | "c2", _)) => 0.2,
            _ => 0.0,
        };
        Price { quote, sustained_use: quote.at_list * share, fee: 0.0 }
    }

    fn by_type(&self, node: &Node, market: Market<'_>) -> Priced<'_> {
        let label = node.machine_type().ok_or("no instance-type label")?;
        let name = label.to_lowercase();
        if node.is_windows() && self.given(&format!("machine/{name}"), market).is_none() {
            return Err("the built-in rates leave out Windows licences".into());
        }
        let machine = self.machine(&name, market).ok_or_else(|| market.missing_rate(label))?;
        // Every other type's price includes its GPUs.
        if ["n1-", "custom-", "g2-custom-"].iter().any(|family| name.starts_with(family)) {
            return Ok(machine + self.attached_gpus(node, market)?);
        }
        Ok(machine)
    }

    /// For nodes that have no type with a price, as on premises.
    fn by_capacity(&self, node: &Node, market: Market<'_>) -> Option<Priced<'_>> {
        let vcpus = node.capacity_of(CPU);
        let memory_gib = node.capacity_of(MEMORY) / GIB;
        let machine =
            self.given("vcpu", market)? * vcpus + self.given("memory_gib", market)? * memory_gib;
        (vcpus > 0.0).then(|| Ok(machine + self.attached_gpus(node, market)?))
    }

    pub(super) fn attached_gpus(&self, node: &Node, market: Market<'_>) -> Priced<'_> {
        match (node.accelerator(), node.gpus()) {
            (None, None) => Ok(Quote::default()),
            (Some(model), None) => Err(format!("the number of {model} GPUs is not reported")),
            (model, Some(count)) => {
                let rate = model.and_then(|model| self.gpu(model, market));
                let rate = rate.or_else(|| self.given("gpu", market));
                Ok(rate.ok_or_else(|| market.missing_rate(model.unwrap_or("an unnamed GPU")))?
                    * count)
            }
        }
    }

    pub(super) fn gpu(&self, model: &str, market: Market<'_>) -> Option<Quote<'_>> {
        self.rate(&format!("gpu/{}", model.to_lowercase()), market)
    }

    /// A machine type, named in lower case, with its built-in GPUs and disks.
    pub(super) fn machine(&self, name: &str, market: Market<'_>) -> Option<Quote<'_>> {
        let item = format!("machine/{name}");
        if let Some(quote) = self.given(&item, market) {
            return Some(quote);
        }
        let Some(known) = CARD.machine_type(name) else { return self.custom(name, market) };
        let by_parts = self.by_given_parts(name, known, market);
        by_parts.or_else(|| self.built_in(&item, market)).or_else(|| self.by_series(known, market))
    }

    fn by_series(&self, machine: &PricedType, market: Market<'_>) -> Option<Quote<'_>> {
        let rate = self.built_in(&format!("series/{}", machine.series), market)?;
        (machine.size > 0.0).then(|| rate * machine.size)
    }

    fn by_given_parts(
        &self,
        name: &str,
        known: &PricedType,
        market: Market<'_>,
    ) -> Option<Quote<'_>> {
        let billed = known.billed.as_ref()?;
        let shape = MachineType::listed(name)?;
        let unit = |resource| self.given(&format!("family/{}/{resource}", billed.family), market);
        let mut quote = unit("vcpu")? * billed.vcpus + unit("memory_gib")? * shape.memory_gib;
        if let Some((model, count)) = shape.gpus {
            quote = quote + self.gpu(model, market)? * count;
        }
        if billed.local_ssd_gib > 0.0 {
            quote = quote + self.given("local_ssd_gib", market)? * billed.local_ssd_gib;
        }
        Some(quote)
    }

    /// A Compute Engine type such as `custom-4-8192`, `e2-custom-medium-6144` or
    /// `n2-custom-2-32768-ext`.
    fn custom(&self, name: &str, market: Market<'_>) -> Option<Quote<'_>> {
        let (family, size) = name.split_once("custom-")?;
        let family = if family.is_empty() { "n1" } else { family.strip_suffix('-')? };
        let (vcpus, memory_mib) = size.strip_suffix("-ext").unwrap_or(size).split_once('-')?;
        let count = |text: &str| text.parse::<u32>().ok().filter(|n| *n > 0).map(f64::from);
        let vcpus = match (family, vcpus) {
            ("e2", "micro") => 0.25,
            ("e2", "small") => 0.5,
            ("e2", "medium") => 1.0,
            _ => count(vcpus)?,
        };
        let memory_gib = count(memory_mib)? / 1024.0;
        let ordinary_gib = vcpus * if family == "n1" { 6.5 } else { 8.0 };
        let unit = |rest| self.rate(&format!("family/{family}-custom{rest}"), market);
        let mut quote =
            unit("/vcpu")? * vcpus + unit("/memory_gib")? * memory_gib.min(ordinary_gib);
        if memory_gib > ordinary_gib {
            quote = quote + unit("-extended/memory_gib")? * (memory_gib - ordinary_gib);
        }
        Some(quote)
    }
}
