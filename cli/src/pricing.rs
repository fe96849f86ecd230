//! The flags of every command that prices nodes.

use std::path::PathBuf;

use poolwright_client::files;
use poolwright_core::{
    Result,
    cost::{Pricing, Rates},
};

#[derive(clap::Args, Clone, Default)]
pub struct PricingArgs {
    /// Add to or override the built-in rates with this CSV or YAML file; repeatable
    #[arg(long, value_name = "FILE", global = true)]
    pub prices: Vec<PathBuf>,
    /// Take this percentage off every rate
    #[arg(long, value_name = "PERCENT", value_parser = percentage, global = true)]
    discount: Option<f64>,
    /// Leave out Google's sustained-use discount, which invoiced accounts do not get
    #[arg(long, global = true)]
    no_sustained_use: bool,
}

impl PricingArgs {
    /// Reads and checks the files, so that a bad one is named before any cluster is read.
    pub fn load(&self) -> Result<Pricing> {
        let mut pricing = Pricing::default()
            .discount(self.discount.unwrap_or_default())
            .no_sustained_use(self.no_sustained_use);
        Rates::new(&pricing)?;
        for path in &self.prices {
            // With the earlier files, whose rates a commitment's discount may come off.
            pricing.prices.push(files::read_text(path)?);
            Rates::new(&pricing).map_err(|error| error.in_file(files::display_name(path)))?;
        }
        Ok(pricing)
    }
}

pub fn percentage(text: &str) -> Result<f64, &'static str> {
    let figure = text.trim_end_matches('%').trim().replace(',', ".");
    figure.parse().map_err(|_| "give a number, such as 15 or 12.5%")
}
