//! Hosts the controllers.
