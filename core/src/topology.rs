//! The `topology` decisions.
