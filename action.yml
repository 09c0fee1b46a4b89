name: skillfoundry lint
description: Check that skills and agents load in every AI coding host, and are safe
branding:
  icon: check-circle
  color: orange

inputs:
  paths:
    description: Files, skills or folders to check, one a line
    default: .
  platform:
    description: Hosts to check for, split by commas. By default the manifest's, else all
    default: ""
  strict:
    description: Whether warnings fail the step too
    default: "false"
  spec:
    description: Whether exactly the rules of the Agent Skills specification are errors
    default: "false"
  working-directory:
    description: The folder to run in
    default: .
  version:
    description: The release to install, such as 1.2.3
    default: latest
  download-url:
    description: The URL or folder that holds the release. Without one, cargo builds the action's own source
    default: ""

# Inputs travel in variables. Pasted into a script, they would run as code.
runs:
  using: composite
  steps:
    - name: Install skillfoundry
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
        SKILLFOUNDRY_DOWNLOAD_URL: ${{ inputs.download-url }}
        SKILLFOUNDRY_INSTALL_DIR: ${{ runner.temp }}/skillfoundry
      run: |
        sh "$GITHUB_ACTION_PATH/install.sh" "$VERSION"
        echo "$SKILLFOUNDRY_INSTALL_DIR" >> "$GITHUB_PATH"

    - name: Lint
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PATHS: ${{ inputs.paths }}
        PLATFORM: ${{ inputs.platform }}
        STRICT: ${{ inputs.strict }}
        SPEC: ${{ inputs.spec }}
      run: |
        arguments=(--format github)
        switch() {
          case $2 in
            true) arguments+=("--$1") ;;
            false | "") ;;
            *) echo "::error::the input $1 must be true or false" && exit 2 ;;
          esac
        }
        switch strict "$STRICT"
        switch spec "$SPEC"
        if [[ -n $PLATFORM ]]; then arguments+=("--platform=$PLATFORM"); fi
        arguments+=(--)
        while read -r path; do
          if [[ -n $path ]]; then arguments+=("$path"); fi
        done <<< "$PATHS"
        skillfoundry lint "${arguments[@]}"
