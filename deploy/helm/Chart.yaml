apiVersion: v2
name: rightsizer
description: Explained CPU and memory recommendations for Kubernetes containers, from Prometheus
type: application
version: 0.4.1
appVersion: "0.4.1"
kubeVersion: ">=1.25.0-0"
