apiVersion: v2
name: poolwright
description: poolwright's controllers, and its migrations as Jobs
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
