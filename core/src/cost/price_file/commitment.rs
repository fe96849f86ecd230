//! The rows of a price file that declare commitments.

use compact_str::CompactString as Str;

use super::{Cell, Column, Notation, cell_in, date, hourly_price, region_in};
use crate::{
    Error, Result,
    cost::{
        commitment::{Commitment, Covers},
        market::{Market, region_of_zone},
        usage::{Part, Usage, family_of},
    },
    diagnostics::nearest,
    machine_types::{MachineType, Provider},
};

const FORMS: &str = "write reservation/TYPE, committed-use/FAMILY/vcpu or memory_gib, \
    savings-plan, savings-plan/CLOUD or savings-plan/FAMILY";

/// A commitment's row. It is read once all the rates are known, since its fee may go by them.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::cost) struct CommitmentRow {
    pub(super) item: Cell,
    pub(super) cells: Vec<(Column, Cell)>,
    pub(super) notation: Notation,
}

/// The rates that a commitment's fee may go by.
pub(in crate::cost) struct OnDemand<'a> {
    /// Dollars an hour for a machine type.
    pub of_machine: &'a dyn Fn(&str, Market<'_>) -> Option<f64>,
    /// What the user's discount leaves of a price.
    pub paid_share: f64,
}

pub(super) fn is_commitment(item: &Cell) -> bool {
    matches!(&*kind_of(item), "reservation" | "committed-use" | "savings-plan")
}

fn kind_of(item: &Cell) -> String {
    item.text.split('/').next().unwrap_or_default().trim().to_lowercase().replace(['_', ' '], "-")
}

impl CommitmentRow {
    pub(in crate::cost) fn read(&self, rates: &OnDemand<'_>) -> Result<Commitment> {
        for (at, (column, cell)) in self.cells.iter().enumerate() {
            if cell_in(&self.cells[..at], *column).is_some() {
                let message = format!("{}: this row has two", column.name());
                return Err(cell.error(message).with_help("remove or rename one of the two"));
            }
            if matches!(column, Column::SpotHourly | Column::SpotMonthly) {
                let message = format!("{}: a commitment covers no spot machines", column.name());
                return Err(cell.error(message).with_help("leave this cell empty"));
            }
        }
        let item = self.item.text.to_lowercase();
        let place = region_in(&self.cells);
        let region = region_of_zone(&place).unwrap_or(&place);
        let names: Vec<_> = item.split('/').skip(1).map(str::trim).collect();
        let (covers, provider, fee) = match (&*kind_of(&self.item), &names[..]) {
            ("reservation", [name]) => self.reservation(name, &place, region, rates)?,
            ("committed-use", [family, "vcpu"]) => {
                self.committed_use(family, Part::Vcpus, region, rates)?
            }
            ("committed-use", [family, "memory_gib"]) => {
                self.committed_use(family, Part::Memory, region, rates)?
            }
            ("savings-plan", [] | [_]) => self.savings_plan(names.first(), region, rates)?,
            _ => {
                let message = format!("item: {:?} is not a commitment", self.item.text);
                return Err(self.item.error(message).with_help(FORMS));
            }
        };
        let expires = cell_in(&self.cells, Column::Expires)
            .ok_or_else(|| self.lacks(Column::Expires, "give its last day, as 2027-06-30"))?;
        Ok(Commitment {
            covers,
            provider,
            region: region.into(),
            fee,
            expires: date::read(expires, "expires")?,
            is_shared: self.is_shared()?,
            item,
        })
    }

    fn reservation(
        &self,
        name: &str,
        place: &str,
        region: &str,
        rates: &OnDemand<'_>,
    ) -> Result<Terms> {
        let machine = MachineType::named(name).map_err(|error| {
            let message = format!("item: {}", error.message());
            self.item.error(message).with_help(error.help().unwrap_or_default())
        })?;
        let on_demand = (rates.of_machine)(name, self.market(region)?);
        let (count, fee) = self.count_and_fee(on_demand, rates)?;
        let zone = if place == region { "" } else { place };
        let like = Usage { zone: zone.into(), ..Usage::of_type(&machine, 0.0, 0.0) }.into();
        Ok((Covers::Machines { like, count }, Some(machine.provider), fee))
    }

    fn committed_use(
        &self,
        name: &str,
        part: Part,
        region: &str,
        rates: &OnDemand<'_>,
    ) -> Result<Terms> {
        let (family, _) = self.family(name, &[Provider::Gcp])?;
        let market = self.market(region)?;
        let is_plain = |it: &&MachineType| {
            family_of(it) == family && it.gpus.is_none() && it.name.ends_with("-standard-8")
        };
        let on_demand = MachineType::all(Provider::Gcp).find(is_plain).and_then(|machine| {
            let usage = Usage::of_type(machine, (rates.of_machine)(&machine.name, market)?, 0.0);
            Some(usage.on_demand[part as usize] / usage.amount(part))
        });
        let (amount, fee) = self.count_and_fee(on_demand, rates)?;
        Ok((Covers::Resource { family, part, amount }, Some(Provider::Gcp), fee))
    }

    fn savings_plan(
        &self,
        scope: Option<&&str>,
        region: &str,
        rates: &OnDemand<'_>,
    ) -> Result<Terms> {
        let (family, provider) = match scope.map(|name| (name, name.parse())) {
            None => (None, None),
            Some((_, Ok(provider))) => (None, Some(provider)),
            Some((name, Err(_))) => {
                self.market(region)?;
                // AWS and Google have both used some names, such as c3.
                let cloud = crate::cost::provider_of(region, None).ok();
                let (family, provider) =
                    self.family(name, cloud.as_ref().map_or(&Provider::ALL, std::slice::from_ref))?;
                (Some(family), Some(provider))
            }
        };
        let fee = self.price(rates)?.filter(|fee| *fee > 0.0).ok_or_else(|| {
            self.lacks(Column::Hourly, "give the dollars that it costs, after its discount")
        })?;
        let discount = self.discount()?.ok_or_else(|| {
            self.lacks(Column::Discount, "give the percentage that it takes off, such as 27")
        })?;
        if let Some(count) = cell_in(&self.cells, Column::Count).filter(|it| it.text != "1") {
            let error = count.error("count: a savings plan goes by dollars, and has no count");
            return Err(error.with_help("give the whole amount as hourly"));
        }
        Ok((Covers::Spending { family, discount }, provider, fee))
    }

    fn family(&self, name: &str, providers: &[Provider]) -> Result<(Str, Provider)> {
        let machines = providers.iter().flat_map(|provider| MachineType::all(*provider));
        let families: Vec<_> = machines.map(|it| (family_of(it), it.provider)).collect();
        families.iter().find(|(family, _)| *family == name).cloned().ok_or_else(|| {
            let help = match nearest(name, families.iter().map(|(family, _)| family.as_str())) {
                Some(nearest) => format!("did you mean {nearest}?"),
                None => FORMS.into(),
            };
            self.item.error(format!("item: its cloud has no family {name:?}")).with_help(help)
        })
    }

    fn market<'r>(&self, region: &'r str) -> Result<Market<'r>> {
        match region {
            "" => Err(self.lacks(Column::Region, "give the region that it was bought for")),
            region => Ok(Market { region, spot: false }),
        }
    }

    /// The fee is the count times a price, or else times the on-demand rate less a discount.
    fn count_and_fee(&self, on_demand: Option<f64>, rates: &OnDemand<'_>) -> Result<(f64, f64)> {
        let count = self.number(Column::Count)?.filter(|count| *count > 0.0);
        let count = count
            .ok_or_else(|| self.lacks(Column::Count, "give how many machines, vCPUs or GiB"))?;
        let discounted = on_demand.zip(self.discount()?).map(|(rate, off)| rate * (1.0 - off));
        let each = self.price(rates)?.or(discounted).ok_or_else(|| {
            let help = match on_demand {
                Some(_) => "give the price of one, or a discount off its on-demand rate",
                None => {
                    "give the price of one, as no on-demand rate is known to take a discount off"
                }
            };
            self.lacks(Column::Hourly, help)
        })?;
        Ok((count, count * each))
    }

    fn price(&self, rates: &OnDemand<'_>) -> Result<Option<f64>> {
        let price = hourly_price(&self.cells, Column::Hourly, Column::Monthly, self.notation)?;
        Ok(price.map(|price| price * rates.paid_share))
    }

    /// As a share, from 0 to below 1.
    fn discount(&self) -> Result<Option<f64>> {
        let cell = cell_in(&self.cells, Column::Discount);
        let Some((cell, percent)) = cell.zip(self.number(Column::Discount)?) else {
            return Ok(None);
        };
        // A spreadsheet may save 27% as 0.27, and no commitment takes so little off.
        if !(1.0..100.0).contains(&percent) {
            let message = format!("discount: {:?} is not a percentage from 1 to 99", cell.text);
            return Err(cell.error(message).with_help("write 27 for 27% off"));
        }
        Ok(Some(percent / 100.0))
    }

    fn number(&self, column: Column) -> Result<Option<f64>> {
        let Some(cell) = cell_in(&self.cells, column) else { return Ok(None) };
        let figure = Cell { text: cell.text.trim_end_matches(['%', ' ']).into(), ..cell.clone() };
        let number = self.notation.read(&figure, column);
        number.map_err(|error| error.with_help("write a plain number, such as 12"))
    }

    fn is_shared(&self) -> Result<bool> {
        let Some(cell) = cell_in(&self.cells, Column::Shared) else { return Ok(false) };
        match &*cell.text.to_lowercase() {
            "true" | "yes" | "y" | "1" => Ok(true),
            "false" | "no" | "n" | "0" | "-" => Ok(false),
            _ => Err(cell
                .error(format!("shared: {:?} is not yes or no", cell.text))
                .with_help("write yes if other workloads use what this cluster leaves")),
        }
    }

    fn lacks(&self, column: Column, help: &str) -> Error {
        self.item.error(format!("{}: {} has none", column.name(), self.item.text)).with_help(help)
    }
}

/// What a commitment covers, its cloud, and its fee.
type Terms = (Covers, Option<Provider>, f64);
