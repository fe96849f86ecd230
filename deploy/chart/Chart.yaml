apiVersion: v2
name: poolwright
description: The safe-to-evict annotator and the resizers of poolwright
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
