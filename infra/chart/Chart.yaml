apiVersion: v2
name: unwind
description: Tears down ephemeral environments across Kubernetes, AWS, Azure and Google Cloud
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: '>=1.27.0-0'
