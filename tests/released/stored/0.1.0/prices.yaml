version: 1
date: 2026-12-01
prices:
- {item: e2-standard-4, hourly: 0.5, spot_hourly: 0.25}
- {item: e2-standard-4, region: europe-west4, hourly: 0.75}
- {item: pool/rack, monthly: 730, spot_monthly: 365}
- {item: family/n1/vcpu, hourly: 0.1}
- {item: family/n1/memory_gib, hourly: 0.01}
- {item: gpu/nvidia-tesla-t4, hourly: 2}
- {item: vcpu, hourly: 0.02}
- {item: memory_gib, hourly: 0.003}
- {item: autopilot/general-purpose/vcpu, hourly: 0.3}
- {item: autopilot/general-purpose/memory_gib, hourly: 0.02}
- {item: autopilot/pod-storage/ephemeral_ssd_gib, hourly: 0.001}
