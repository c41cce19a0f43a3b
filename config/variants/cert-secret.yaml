# Serve the certificate in your Secret hnc-webhook-tls.
certificates:
  mode: secret
