//! Fetches prices.
