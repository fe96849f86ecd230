//! Cluster tests: chart.
