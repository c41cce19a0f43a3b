apiVersion: v2
name: espalier
description: Hierarchical namespaces for Kubernetes, and a drop-in successor to HNC.
type: application
version: 0.1.0
appVersion: v0.1.0
