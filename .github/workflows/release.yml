# A tag vVERSION makes a release. A manual run builds the same files and publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: The tag is the version of every package
        if: github.ref_type == 'tag'
        run: scripts/release version "$GITHUB_REF_NAME"

  binary:
    needs: version
    strategy:
      matrix:
        include:
          # The action takes the name of a system from the runner's RUNNER_OS and RUNNER_ARCH.
          - { os: ubuntu-24.04, system: linux-x64 }
          - { os: ubuntu-24.04-arm, system: linux-arm64 }
          - { os: macos-15-intel, system: macos-x64 }
          - { os: macos-15, system: macos-arm64 }
          - { os: windows-2025, system: windows-x64 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build the wheel
        run: |
          rustup toolchain install 1.95.0 --profile minimal
          rustup default 1.95.0
          pip install --constraint scripts/requirements.txt maturin wheel
          scripts/release wheel dist
      - name: Install the wheel, try it, and pack its binary
        env:
          SYSTEM: ${{ matrix.system }}
          PROGRAM: ${{ runner.os == 'Windows' && 'coreplan.exe' || 'coreplan' }}
        run: |
          pip install dist/*.whl
          scripts/smoke "$(command -v "$PROGRAM")"
          scripts/release archive dist "$SYSTEM" "$(command -v "$PROGRAM")"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.system }}
          path: dist

  npm:
    needs: version
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
          micromamba-binary-path: /home/runner/.local/bin/micromamba
      - name: Build the package
        run: |
          rustup toolchain install 1.95.0 --profile minimal --target wasm32-unknown-unknown
          rustup default 1.95.0
          pkg/build
          scripts/release npm dist "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - uses: actions/upload-artifact@v7
        with:
          name: npm
          path: dist

  image:
    needs: [binary, npm]
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, arch: amd64 }
          - { os: ubuntu-24.04-arm, arch: arm64 }
    runs-on: ${{ matrix.os }}
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Build the image and try it
        run: |
          docker build --tag coreplan .
          docker run --rm --volume "$PWD/examples:/work:ro" coreplan check gitops
      - name: Push it
        if: github.event_name == 'push'
        env:
          TOKEN: ${{ github.token }}
          ARCH: ${{ matrix.arch }}
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}-$ARCH
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker tag coreplan "$image"
          docker push "$image"

  release:
    if: github.event_name == 'push'
    needs: image
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
          path: dist
      - name: Give the two images one name
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
      - name: Attach the files to a release
        run: |
          scripts/release checksums dist
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes dist/*

  pypi:
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: release
    runs-on: ubuntu-24.04
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: mkdir dist && mv ./*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1

  npm-registry:
    if: vars.PUBLISH_TO_NPM == 'true'
    needs: release
    runs-on: ubuntu-24.04
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: npm
      # Trusted publishing needs npm 11.5.
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: npm publish ./coreplan-*.tgz
