apiVersion: batch/v1
kind: Job
metadata:
  name: deregister
  annotations:
    helm.sh/hook: pre-delete
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - { name: deregister, image: example.com/shop, command: [deregister] }
