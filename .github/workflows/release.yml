# Needs the repository variable REGISTRY (host/path), and the secrets REGISTRY_USERNAME and
# REGISTRY_PASSWORD. docs/release.md says what to do before tagging.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  REGISTRY: ${{ vars.REGISTRY }}
  SOURCE_URL: ${{ github.server_url }}/${{ github.repository }}
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  # The job publish builds for Linux on amd64 itself.
  other-platforms:
    strategy:
      matrix:
        # The CLI needs a glibc as new as the builder's, hence the older Ubuntu.
        runner: [ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: make package
      - if: runner.os == 'Linux'
        run: make static-controller
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: |
            dist/*.tar.gz
            dist/linux-*/podwright-controller

  publish:
    needs: [test, other-platforms]
    runs-on: ubuntu-22.04
    permissions:
      contents: write
      # For cosign's keyless signatures.
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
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

      - name: Push the modules, the image and the chart
        run: |
          make package push ARCHITECTURES="amd64 arm64"
          version=${GITHUB_REF_NAME#v}
          # Below charts/, because the combined module is called podwright too.
          helm push "dist/podwright-$version.tgz" "oci://$REGISTRY/charts"
          oras resolve --full-reference "$REGISTRY/charts/podwright:$version" >>dist/pushed.txt

      - name: Sign what was pushed, and the checksums of the files
        working-directory: dist
        run: |
          syft scan file:../Cargo.lock --output spdx-json=podwright.spdx.json
          while read -r reference; do
            cosign sign --yes "$reference"
            cosign attest --yes --type spdxjson --predicate podwright.spdx.json "$reference"
          done <pushed.txt
          sha256sum values.yaml pushed.txt podwright.spdx.json >>checksums.txt
          cosign sign-blob --yes --bundle checksums.txt.bundle checksums.txt

      - name: Make the release
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          mapfile -t files < <(cut --delimiter=' ' --fields=3 checksums.txt)
          gh release create "$GITHUB_REF_NAME" --notes-file ../CHANGELOG.md \
            "${files[@]}" checksums.txt checksums.txt.bundle

      # Artifact Hub reads packages from git. Each version has its own folder, so old ones stay.
      - name: Add the packages to the branch artifacthub
        run: |
          if git ls-remote --exit-code origin refs/heads/artifacthub; then
            git fetch origin artifacthub
            git worktree add -b artifacthub ../hub FETCH_HEAD
          else
            git worktree add --orphan -b artifacthub ../hub
          fi
          cp --recursive dist/artifacthub/. ../hub
          cd ../hub
          git add --all
          git -c user.name=podwright -c user.email=podwright@users.noreply.github.com \
            commit --message "Publish $GITHUB_REF_NAME"
          git push origin artifacthub
