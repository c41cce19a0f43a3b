name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    name: Kubernetes ${{ matrix.kubernetes }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        kubernetes: ["1.30", "1.34", "1.37"]
    env:
      K8S_VERSION: ${{ matrix.kubernetes }}
    steps:
    - uses: actions/checkout@v4
      with: {persist-credentials: false}
    - uses: actions/setup-go@v5
      with: {go-version: "1.26", check-latest: true}
    - name: Keep the tools and the control plane
      uses: actions/cache@v4
      with:
        path: ~/.cache/espalier
        key: espalier-${{ matrix.kubernetes }}-${{ hashFiles('test/tools/*/go.sum', 'test/cluster/binaries.go', 'test/cluster/source.go') }}
    - run: .ci/run

  interop:
    name: cert-manager and Flux
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
    - uses: actions/checkout@v4
      with: {persist-credentials: false}
    - uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        check-latest: true
        cache-dependency-path: |
          test/interop/go.sum
          test/tools/cert-manager/go.sum
    - name: Keep the tools and the control plane
      uses: actions/cache@v4
      with:
        path: ~/.cache/espalier
        key: espalier-interop-${{ hashFiles('test/tools/*/go.sum', 'test/cluster/binaries.go', 'test/cluster/source.go') }}
    - run: make test-interop

  release:
    if: github.ref_type == 'tag'
    needs: [test, interop]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
    env:
      VERSION: ${{ github.ref_name }}
      RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download
      GH_TOKEN: ${{ github.token }}
    steps:
    - uses: actions/checkout@v4
      with: {persist-credentials: false}
    - uses: actions/setup-go@v5
      # A release is built from source alone, with nothing that another run has left.
      with: {go-version: "1.26", check-latest: true, cache: false}
    - run: make test-release
    - name: Build, and push the image
      env:
        REGISTRY: ${{ vars.REGISTRY }}
      run: |
        docker login "${REGISTRY:?set this repository variable to the host of the GitHub container registry}" \
          --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
        make push IMAGE="$REGISTRY/${GITHUB_REPOSITORY,,}/manager"
    - name: Publish the files
      run: gh release create "$VERSION" dist/* --verify-tag --generate-notes --prerelease=${{ contains(github.ref_name, '-') }}
