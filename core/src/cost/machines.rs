//! The machine types that a region offers, with their prices and their room for pods.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Pricing, Rates, card::CARD, market::Market, provider_of, rates::Quote, rounded};
use crate::{
    Error, Result,
    apimachinery::resources::{CPU, EPHEMERAL_STORAGE, MEMORY, PODS, Resources},
    codes,
    machine_types::{MachineType, NodeConfig, Provider},
    snapshot::minor_version,
};

/// What to ask [`machines`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MachinesRequest {
    /// The region, such as `us-central1`, `eu-west-2` or `uksouth`.
    pub region: String,
    /// The cloud. The region tells it when absent.
    pub provider: Option<Provider>,
    /// The most pods on a node. The platform's default when absent.
    pub max_pods: Option<u32>,
    /// The version of Kubernetes, such as `1.34`, on which reservations depend.
    pub kubernetes_version: Option<String>,
    /// Prices and a discount, over the built-in rates.
    pub pricing: Pricing,
}

impl MachinesRequest {
    /// Asks about this region.
    pub fn new(region: impl Into<String>) -> Self {
        Self { region: region.into(), ..Self::default() }
    }
}

crate::setters!(MachinesRequest {
    provider: some(Provider),
    max_pods: some(u32),
    kubernetes_version: text,
    pricing: value(Pricing),
});

/// A region's machine types.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct MachineList {
    /// The cloud.
    pub provider: Provider,
    /// The region.
    pub region: String,
    /// The types that have a price there, by family and then by size.
    pub machines: Vec<Machine>,
    /// The date of the oldest on-demand rate.
    pub rates_date: String,
    /// The date of the oldest spot rate. Null if the region has none.
    pub spot_rates_date: Option<String>,
    /// What the figures rest on, in sentences.
    pub notes: Vec<String>,
}

/// One machine type.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Machine {
    /// Its name, as in a node's instance-type label.
    pub machine_type: String,
    /// `amd64` or `arm64`.
    pub arch: &'static str,
    /// How many vCPUs it has.
    pub vcpus: f64,
    /// The memory that its provider advertises.
    pub memory_gib: f64,
    /// How many whole GPUs are built in.
    pub gpus: u32,
    /// Their model.
    pub gpu_model: Option<&'static str>,
    /// US dollars an hour on demand, if known.
    pub hourly: Option<f64>,
    /// The same less Google's sustained-use discount for a whole month. Null if none applies.
    pub sustained_hourly: Option<f64>,
    /// US dollars an hour as a spot machine, if known.
    pub spot_hourly: Option<f64>,
    /// What its kubelet would report. Memory and disk are estimates, on the low side.
    pub capacity: NodeResources,
    /// What pods may request of that.
    pub allocatable: NodeResources,
    /// How many of its provider's disks pods can attach.
    pub volume_limit: i64,
    /// Whether `optimize` may choose it without being asked to.
    pub recommended: bool,
}

/// Amounts of what pods request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NodeResources {
    /// CPU.
    pub cpu_millicores: i64,
    /// Memory.
    pub memory_bytes: i64,
    /// Room on the node's own disk.
    pub ephemeral_storage_bytes: i64,
    /// How many pods.
    pub pods: i64,
}

impl NodeResources {
    fn of(resources: &Resources) -> Self {
        Self {
            cpu_millicores: resources.amount(CPU).millis(),
            memory_bytes: resources.amount(MEMORY).units(),
            ephemeral_storage_bytes: resources.amount(EPHEMERAL_STORAGE).units(),
            pods: resources.amount(PODS).units(),
        }
    }
}

/// Lists a region's machine types.
///
/// ```
/// use poolwright_core::cost::{MachinesRequest, machines};
///
/// let list = machines(&MachinesRequest::new("us-east-1"))?;
/// let large = list.machines.iter().find(|it| it.machine_type == "m7i.large").unwrap();
/// assert_eq!((large.allocatable.cpu_millicores, large.allocatable.pods), (1930, 29));
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn machines(request: &MachinesRequest) -> Result<MachineList> {
    let rates = Rates::new(&request.pricing)?;
    let region = request.region.to_lowercase();
    let provider = provider_of(&region, request.provider)?;
    let config = NodeConfig {
        max_pods: request.max_pods,
        kubernetes_minor: request
            .kubernetes_version
            .as_deref()
            .map(kubernetes_minor)
            .transpose()?,
        disk_gib: None,
    };

    let mut offered: Vec<_> = MachineType::all(provider).collect();
    offered.sort_by_cached_key(|it| (it.family(), it.vcpus.to_bits(), it.memory_gib.to_bits()));
    let mut machines = Vec::new();
    let (mut on_demand, mut spot) = (Vec::new(), Vec::new());
    for machine in offered {
        let quotes =
            [false, true].map(|spot| rates.offer(machine, Market { region: &region, spot }));
        if quotes != [None, None] {
            let market = Market { region: &region, spot: false };
            let price = quotes[0].map(|it| rates.with_sustained_use(it, &machine.name, market));
            let sustained_hourly =
                price.filter(|it| it.sustained_use > 0.0).map(|it| rounded(it.hourly()));
            machines.push(Machine { sustained_hourly, ..Machine::new(machine, quotes, config) });
            on_demand.extend(quotes[0]);
            spot.extend(quotes[1]);
        }
    }

    let rates_date = rates.date_of(on_demand.iter().copied().sum());
    let spot_rates_date = (!spot.is_empty()).then(|| rates.date_of(spot.iter().copied().sum()));
    let mut notes = vec![
        format!("Prices are in US dollars an hour, at the rates of {rates_date}."),
        match &spot_rates_date {
            Some(date) => super::spot_rates_move(date),
            None => format!("No spot rates are known for {region}."),
        },
        "Allocatable memory is an estimate, on the low side.".into(),
    ];
    if machines.iter().any(|it| it.sustained_hourly.is_some()) {
        notes.push("Google takes 20% or 30% off some of these for a whole month of use.".into());
    }
    Ok(MachineList { provider, region, machines, rates_date, spot_rates_date, notes })
}

impl Machine {
    fn new(machine: &MachineType, quotes: [Option<Quote<'_>>; 2], config: NodeConfig) -> Self {
        let [hourly, spot_hourly] = quotes.map(|quote| Some(rounded(quote?.hourly)));
        let capacity = machine.capacity(config);
        Self {
            machine_type: machine.name.to_string(),
            arch: machine.arch,
            vcpus: machine.vcpus,
            memory_gib: machine.memory_gib,
            gpus: machine.gpus.map_or(0, |(_, count)| count as u32),
            gpu_model: machine.gpus.map(|(model, _)| model),
            hourly,
            sustained_hourly: None,
            spot_hourly,
            capacity: NodeResources::of(&capacity),
            allocatable: NodeResources::of(&machine.allocatable(&capacity, config)),
            volume_limit: machine.volume_limit,
            recommended: machine.is_recommended(),
        }
    }
}

fn kubernetes_minor(version: &str) -> Result<u32> {
    minor_version(version).ok_or_else(|| {
        Error::input(codes::INVALID_VERSION, format!("{version:?} is not a version of Kubernetes"))
            .with_help("write it as 1.34")
    })
}

impl Rates {
    /// The price of a type that the region is known to offer, or that a price file names.
    fn offer(&self, machine: &MachineType, market: Market<'_>) -> Option<Quote<'_>> {
        let name = machine.name.to_lowercase();
        if CARD.machine_type(&name).is_some_and(|known| known.is_unlisted_in(market.region)) {
            return self.given(&format!("machine/{name}"), market);
        }
        self.machine(&name, market)
    }

    /// What an hour of a type costs, if a new node of it can be had there.
    pub(crate) fn hourly_if_offered(
        &self,
        machine: &MachineType,
        region: &str,
        spot: bool,
    ) -> Option<f64> {
        let market = Market { region, spot };
        let quote = self.offer(machine, market)?;
        Some(rounded(self.with_sustained_use(quote, &machine.name, market).hourly()))
    }
}
