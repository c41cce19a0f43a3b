# A stand-in for a team's application. It meets the restricted Pod Security Standard, and names no pull secret.
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  containers:
  - name: web
    image: registry.example.com/web
    resources:
      requests: {cpu: 1500m}
    securityContext:
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
