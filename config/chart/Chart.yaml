apiVersion: v2
name: espalier
description: Hierarchical namespaces for Kubernetes, and a drop-in successor to HNC.
type: application
version: 0.2.0
appVersion: v0.2.0
