// This module pins the release of cert-manager whose CRDs the tests read. Nothing is built from it.
module cert-manager-crds

go 1.26.0

require github.com/cert-manager/cert-manager v1.21.3
