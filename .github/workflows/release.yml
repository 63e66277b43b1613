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
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: The tag is the version of every package
        if: github.ref_type == 'tag'
        run: |
          version=${GITHUB_REF_NAME#v}
          grep -Fx "version = \"$version\"" Cargo.toml
          grep -Fx "version: $version" integrations/helm-plugin/plugin.yaml
          test "$(jq -r .version pkg/package.json)" = "$version"

  binary:
    needs: version
    strategy:
      matrix:
        include:
          # A static binary runs on glibc and musl alike, so its wheel has both tags.
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl, tags: --compatibility manylinux_2_17 musllinux_1_2 }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, tags: --compatibility manylinux_2_17 musllinux_1_2 }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      TAGS: ${{ matrix.tags }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Build the wheel
        run: |
          rustup toolchain install 1.95.0 --profile minimal --target "$TARGET"
          rustup default 1.95.0
          pip install --constraint scripts/requirements.txt maturin
          read -ra tags <<<"$TAGS"
          maturin build --profile dist --target "$TARGET" --out dist "${tags[@]}"
      - name: Install the wheel, try it, and pack its binary
        run: |
          pip install dist/*.whl
          coreplan check examples/gitops
          folder=coreplan-$TARGET
          coreplan man "$folder/man"
          mkdir "$folder/completions"
          for shell in bash zsh fish powershell; do coreplan completions "$shell" >"$folder/completions/$shell"; done
          cp LICENSE README.md "$folder"
          if [[ $TARGET == *windows* ]]; then
            cp "target/$TARGET/dist/coreplan.exe" "$folder"
            7z a "dist/$folder.zip" "$folder"
          else
            cp "target/$TARGET/dist/coreplan" "$folder"
            tar czf "dist/$folder.tar.gz" "$folder"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  npm:
    needs: version
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /home/runner/.local/bin/micromamba
      - name: Build the package
        run: |
          rustup toolchain install 1.95.0 --profile minimal --target wasm32-unknown-unknown
          rustup default 1.95.0
          pkg/build
          mkdir dist
          npm pack ./pkg --pack-destination dist
      - uses: actions/upload-artifact@v4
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
      - uses: actions/checkout@v4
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
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Give the two images one name
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
      - name: Attach the files to a release
        run: |
          sha256sum -- coreplan* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*

  pypi:
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: release
    runs-on: ubuntu-24.04
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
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
      - uses: actions/download-artifact@v4
        with:
          name: npm
      # Trusted publishing needs npm 11.5.
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm publish ./coreplan-*.tgz
