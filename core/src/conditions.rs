//! The `conditions` decisions.
