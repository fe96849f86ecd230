//! What nodes cost today, and what their pods would cost on GKE Autopilot.
