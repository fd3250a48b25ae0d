apiVersion: v2
name: mindgate
description: The Mindgate gateway in front of Triton on GPUs
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.27.0-0"
