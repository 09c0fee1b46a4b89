name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"
  # The project's address. `.ci/package` stamps it into the published installers.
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
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes --prerelease="$PRERELEASE"
