# A node or a pod for each kind of item in a price file.
kind: Node
metadata:
  name: by-type
  labels:
    cloud.google.com/gke-nodepool: p
    node.kubernetes.io/instance-type: e2-standard-4
    topology.kubernetes.io/region: us-central1
status: {capacity: {cpu: 4, memory: 16Gi}, allocatable: {cpu: 4, memory: 16Gi}}
---
kind: Node
metadata:
  name: by-type-spot
  labels:
    cloud.google.com/gke-nodepool: p
    node.kubernetes.io/instance-type: e2-standard-4
    topology.kubernetes.io/region: us-central1
    cloud.google.com/gke-spot: "true"
status: {capacity: {cpu: 4, memory: 16Gi}, allocatable: {cpu: 4, memory: 16Gi}}
---
kind: Node
metadata:
  name: by-region
  labels:
    cloud.google.com/gke-nodepool: p
    node.kubernetes.io/instance-type: e2-standard-4
    topology.kubernetes.io/region: europe-west4
status: {capacity: {cpu: 4, memory: 16Gi}, allocatable: {cpu: 4, memory: 16Gi}}
---
kind: Node
metadata:
  name: by-pool
  labels:
    cloud.google.com/gke-nodepool: rack
    node.kubernetes.io/instance-type: e2-standard-4
    topology.kubernetes.io/region: us-central1
status: {capacity: {cpu: 4, memory: 16Gi}, allocatable: {cpu: 4, memory: 16Gi}}
---
kind: Node
metadata:
  name: by-pool-spot
  labels:
    cloud.google.com/gke-nodepool: rack
    node.kubernetes.io/instance-type: e2-standard-4
    topology.kubernetes.io/region: us-central1
    cloud.google.com/gke-spot: "true"
status: {capacity: {cpu: 4, memory: 16Gi}, allocatable: {cpu: 4, memory: 16Gi}}
---
kind: Node
metadata:
  name: by-family
  labels:
    cloud.google.com/gke-nodepool: p
    node.kubernetes.io/instance-type: n1-standard-4
    topology.kubernetes.io/region: us-central1
status: {capacity: {cpu: 4, memory: 16Gi}, allocatable: {cpu: 4, memory: 16Gi}}
---
kind: Node
metadata:
  name: by-capacity
  labels:
    cloud.google.com/gke-nodepool: p
    node.kubernetes.io/instance-type: home-made
    topology.kubernetes.io/region: us-central1
status: {capacity: {cpu: 4, memory: 16Gi}, allocatable: {cpu: 4, memory: 16Gi}}
---
kind: Node
metadata:
  name: with-gpu
  labels:
    cloud.google.com/gke-nodepool: p
    node.kubernetes.io/instance-type: n1-standard-4
    topology.kubernetes.io/region: us-central1
    cloud.google.com/gke-accelerator: nvidia-tesla-t4
    cloud.google.com/gke-accelerator-count: "2"
status: {capacity: {cpu: 4, memory: 16Gi}, allocatable: {cpu: 4, memory: 16Gi}}
---
kind: Pod
metadata: {name: web, namespace: shop}
spec:
  nodeName: by-type
  containers: [{name: main, resources: {requests: {cpu: 1, memory: 2Gi, ephemeral-storage: 1Gi}}}]
