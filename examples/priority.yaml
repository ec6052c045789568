apiVersion: v1
kind: Namespace
metadata:
  name: reports
  labels:
    theatre-priority-injector: batch-low
---
apiVersion: batch/v1
kind: Job
metadata:
  name: monthly
  namespace: reports
spec:
  template:
    spec:
      priorityClassName: business-critical
      restartPolicy: Never
      containers:
        - name: report
          image: busybox:1.37
