# Needs the repository variable REGISTRY (host/path), and the secrets REGISTRY_USERNAME and
# REGISTRY_PASSWORD.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      # For cosign's keyless signatures.
      id-token: write
    env:
      REGISTRY: ${{ vars.REGISTRY }}
      SOURCE_URL: ${{ github.server_url }}/${{ github.repository }}
      RUSTUP_TOOLCHAIN: 1.95.0
    steps:
      - uses: actions/checkout@v4
      - uses: oras-project/setup-oras@v1
        with:
          version: 1.2.3
      - uses: sigstore/cosign-installer@v3
      - uses: anchore/sbom-action/download-syft@v0
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal

      - name: Check that the tag is the version
        run: grep --quiet --line-regexp --fixed-strings "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml

      - name: Log in
        env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: docker login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"

      - name: Push the modules and the controller
        run: |
          make push
          image=$REGISTRY/podwright-controller:$GITHUB_REF_NAME
          docker build --tag "$image" .
          docker push "$image"
          docker inspect --format '{{index .RepoDigests 0}}' "$image" >>dist/pushed.txt

      - name: Sign each, and attach the SBOM
        run: |
          syft scan file:Cargo.lock --output spdx-json=dist/podwright.spdx.json
          while read -r reference; do
            cosign sign --yes "$reference"
            cosign attest --yes --type spdxjson --predicate dist/podwright.spdx.json "$reference"
          done <dist/pushed.txt

      - name: Make the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          helm package charts/podwright --destination dist
          tar --create --gzip --file dist/artifacthub.tar.gz --directory dist artifacthub
          gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md \
            dist/*.wasm dist/*.tgz dist/artifacthub.tar.gz dist/podwright.spdx.json dist/pushed.txt
