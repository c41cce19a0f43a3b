# Have cert-manager issue the certificate and publish its CA.
certificates:
  mode: certManager
