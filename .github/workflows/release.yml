name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"
  # The project's address. `.ci/package` stamps it into the published installers,
  # and `packaging/build.js` into the npm packages and the formula.
  SKILLFOUNDRY_DOWNLOAD_URL: ${{ github.server_url }}/${{ github.repository }}/releases/latest/download

defaults:
  run:
    shell: bash

jobs:
  package:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: .ci/package dist
      # The installers refuse a binary whose version is not the one asked for.
      - name: Install the tagged version from the archive
        env:
          SKILLFOUNDRY_DOWNLOAD_URL: dist
          SKILLFOUNDRY_INSTALL_DIR: ${{ runner.temp }}/bin
        run: |
          if [[ $RUNNER_OS == Windows ]]; then
            pwsh -NoProfile -File dist/install.ps1 "$GITHUB_REF_NAME"
          else
            sh dist/install.sh "$GITHUB_REF_NAME"
          fi
      - name: Build the bundled pack as a plugin
        if: matrix.runner == 'ubuntu-24.04'
        run: |
          "$RUNNER_TEMP/bin/skillfoundry" build bundled --plugin --out "$RUNNER_TEMP/skillfoundry-plugin"
          tar -czf dist/skillfoundry-plugin.tar.gz -C "$RUNNER_TEMP" skillfoundry-plugin
      # Every runner makes the same two installers, and a release takes one of each.
      - if: matrix.runner != 'ubuntu-24.04'
        run: rm dist/install.*
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  publish:
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      PRERELEASE: ${{ contains(github.ref_name, '-') }}
      HAS_NPM_TOKEN: ${{ secrets.NPM_TOKEN != '' }}
      HAS_CARGO_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN != '' }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: packaging/build.js dist
      - name: Run the npm packages
        run: |
          npm install --prefix "$RUNNER_TEMP/npm" --offline \
            "./dist/skillfoundry-linux-x86_64-${GITHUB_REF_NAME#v}.tgz" "./dist/skillfoundry-${GITHUB_REF_NAME#v}.tgz"
          "$RUNNER_TEMP/npm/node_modules/.bin/skillfoundry" --version
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes --prerelease="$PRERELEASE"
      # The launcher goes last, so that nobody installs it before its binaries exist.
      - name: Publish to npm
        if: env.HAS_NPM_TOKEN == 'true'
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          if [[ $PRERELEASE == true ]]; then tag=next; else tag=latest; fi
          for package in ./dist/skillfoundry-[a-z]*.tgz ./dist/skillfoundry-[0-9]*.tgz; do
            npm publish --tag "$tag" "$package"
          done
      # cargo-binstall finds the archives through the crate's `repository`.
      - name: Publish the crate
        if: env.HAS_CARGO_TOKEN == 'true'
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          sed -i "/^\[package\]/a repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\"" Cargo.toml
          cargo publish --locked --allow-dirty
