//! The scheduler's hard rules.
